variable "create" {
  description = "Whether to create anything"
  type        = bool
  default     = true
}

variable "name" {
  description = "Prefix of every name"
  type        = string
  default     = ""
  nullable    = false
}

variable "cidr" {
  description = "IPv4 range of the network"
  type        = string
  default     = "10.0.0.0/16"

  validation {
    condition     = can(cidrnetmask(var.cidr))
    error_message = "The range must be in CIDR notation."
  }
}

variable "secondary_cidrs" {
  description = "Further IPv4 ranges"
  type        = list(string)
  default     = []
}

variable "azs" {
  description = "Availability zones to spread over"
  type        = list(string)
  default     = []

  validation {
    condition     = length(distinct(var.azs)) == length(var.azs)
    error_message = "A zone is listed twice."
  }
}

variable "instance_tenancy" {
  description = "Tenancy of instances"
  type        = string
  default     = "default"

  validation {
    condition     = contains(["default", "dedicated"], var.instance_tenancy)
    error_message = "It must be default or dedicated."
  }
}

variable "enable_dns_hostnames" {
  description = "Whether to give instances DNS names"
  type        = bool
  default     = true
}

variable "enable_dns_support" {
  description = "Whether to resolve DNS"
  type        = bool
  default     = true
}

variable "enable_usage_metrics" {
  description = "Whether to count the addresses in use"
  type        = bool
  default     = null
}

variable "enable_ipv6" {
  description = "Whether to ask for an IPv6 range"
  type        = bool
  default     = false
}

variable "create_igw" {
  description = "Whether to create an internet gateway"
  type        = bool
  default     = true
}

variable "enable_nat_gateway" {
  description = "Whether to create NAT gateways"
  type        = bool
  default     = false
}

variable "single_nat_gateway" {
  description = "Whether to share one NAT gateway"
  type        = bool
  default     = false
}

variable "enable_vpn_gateway" {
  description = "Whether to create a VPN gateway"
  type        = bool
  default     = false
}

variable "propagate_vpn_routes" {
  description = "Whether to propagate VPN routes to private tables"
  type        = bool
  default     = false
}

variable "enable_dhcp_options" {
  description = "Whether to set DHCP options"
  type        = bool
  default     = false
}

variable "manage_default_security_group" {
  description = "Whether to adopt the default security group"
  type        = bool
  default     = true
}

variable "manage_default_route_table" {
  description = "Whether to adopt the default route table"
  type        = bool
  default     = true
}

variable "manage_default_network_acl" {
  description = "Whether to adopt the default network ACL"
  type        = bool
  default     = true
}

variable "create_database_subnet_group" {
  description = "Whether to create a subnet group for databases"
  type        = bool
  default     = true
}

variable "create_cache_subnet_group" {
  description = "Whether to create a subnet group for caches"
  type        = bool
  default     = true
}

variable "enable_flow_log" {
  description = "Whether to log traffic"
  type        = bool
  default     = false
}

variable "map_public_ip_on_launch" {
  description = "Whether to give public instances an address"
  type        = bool
  default     = false
}

variable "nat_destination" {
  description = "Range that is routed through NAT"
  type        = string
  default     = "0.0.0.0/0"
}

variable "external_nat_ip_ids" {
  description = "Existing addresses for the NAT gateways"
  type        = list(string)
  default     = []

  validation {
    condition     = var.enable_nat_gateway || length(var.external_nat_ip_ids) == 0
    error_message = "Addresses need enable_nat_gateway."
  }
}

variable "amazon_side_asn" {
  description = "Autonomous system number of the VPN gateway"
  type        = string
  default     = "64512"
}

variable "customer_gateways" {
  description = "Gateways at the other end of the VPN"
  type        = map(map(any))
  default     = {}
}

variable "vpn_shared_key" {
  description = "Key of the first tunnel"
  type        = string
  default     = null
  sensitive   = true
}

variable "dhcp_domain_name" {
  description = "Search domain"
  type        = string
  default     = ""
}

variable "dhcp_name_servers" {
  description = "DNS servers"
  type        = list(string)
  default     = ["AmazonProvidedDNS"]
}

variable "dhcp_ntp_servers" {
  description = "Time servers"
  type        = list(string)
  default     = []
}

variable "default_security_group_ingress" {
  description = "Inbound rules of the default security group"
  type        = list(map(string))
  default     = []
}

variable "default_security_group_egress" {
  description = "Outbound rules of the default security group"
  type        = list(map(string))
  default     = []
}

variable "default_routes" {
  description = "Routes of the default table"
  type        = list(map(string))
  default     = []
}

variable "default_acl_rules" {
  description = "Rules of the default network ACL"
  type        = list(map(string))
  default     = [{ rule_no = 100, action = "allow", protocol = "-1", cidr_block = "0.0.0.0/0" }]
}

variable "endpoints" {
  description = "Service endpoints by name"
  type        = any
  default     = {}
}

variable "endpoint_timeouts" {
  description = "Timeouts of the endpoints"
  type        = map(string)
  default     = {}
}

variable "security_groups" {
  description = "Security groups by name"
  type = map(object({
    description = optional(string, "Managed in code")
    rules = optional(list(object({
      port     = number
      protocol = optional(string, "tcp")
      cidrs    = optional(list(string), [])
    })), [])
  }))
  default = {}
}

variable "flow_log_traffic_type" {
  description = "Traffic to log"
  type        = string
  default     = "ALL"
}

variable "flow_log_retention" {
  description = "Days to keep the log"
  type        = number
  default     = 30
}

variable "flow_log_fields" {
  description = "Fields of a log line"
  type        = list(string)
  default     = []
}

variable "flow_log_archive" {
  description = "Bucket that also receives the log"
  type        = object({ bucket_arn = string, format = optional(string, "parquet"), hourly = optional(bool, false) })
  default     = null
}

variable "tags" {
  description = "Tags of everything"
  type        = map(string)
  default     = {}
}

variable "vpc_tags" {
  description = "Further tags: vpc"
  type        = map(string)
  default     = {}
}

variable "igw_tags" {
  description = "Further tags: igw"
  type        = map(string)
  default     = {}
}

variable "nat_gateway_tags" {
  description = "Further tags: nat gateway"
  type        = map(string)
  default     = {}
}

variable "nat_eip_tags" {
  description = "Further tags: nat eip"
  type        = map(string)
  default     = {}
}

variable "vpn_gateway_tags" {
  description = "Further tags: vpn gateway"
  type        = map(string)
  default     = {}
}

variable "dhcp_options_tags" {
  description = "Further tags: dhcp options"
  type        = map(string)
  default     = {}
}

variable "flow_log_tags" {
  description = "Further tags: flow log"
  type        = map(string)
  default     = {}
}

variable "default_tags" {
  description = "Further tags: default"
  type        = map(string)
  default     = {}
}

variable "public_subnets" {
  description = "Ranges of the public subnets"
  type        = list(string)
  default     = []
}

variable "public_subnet_names" {
  description = "Names of the public subnets"
  type        = list(string)
  default     = []
}

variable "public_subnet_suffix" {
  description = "Part of the generated names"
  type        = string
  default     = "public"
}

variable "public_subnet_ipv6_prefixes" {
  description = "Numbers of their IPv6 ranges"
  type        = list(string)
  default     = []
}

variable "public_subnet_enable_dns64" {
  description = "Whether to synthesize IPv6 addresses"
  type        = bool
  default     = true
}

variable "public_subnet_tags" {
  description = "Further tags of the public subnets"
  type        = map(string)
  default     = {}
}

variable "public_subnet_tags_per_az" {
  description = "Further tags by zone"
  type        = map(map(string))
  default     = {}
}

variable "public_route_table_tags" {
  description = "Further tags of their route tables"
  type        = map(string)
  default     = {}
}

variable "public_dedicated_acl" {
  description = "Whether they get a network ACL of their own"
  type        = bool
  default     = false
}

variable "public_inbound_acl_rules" {
  description = "Inbound rules of that ACL"
  type        = list(map(string))
  default     = [{ rule_number = 100, rule_action = "allow", protocol = "-1", cidr_block = "0.0.0.0/0" }]
}

variable "public_acl_tags" {
  description = "Further tags of that ACL"
  type        = map(string)
  default     = {}
}

variable "private_subnets" {
  description = "Ranges of the private subnets"
  type        = list(string)
  default     = []
}

variable "private_subnet_names" {
  description = "Names of the private subnets"
  type        = list(string)
  default     = []
}

variable "private_subnet_suffix" {
  description = "Part of the generated names"
  type        = string
  default     = "private"
}

variable "private_subnet_ipv6_prefixes" {
  description = "Numbers of their IPv6 ranges"
  type        = list(string)
  default     = []
}

variable "private_subnet_enable_dns64" {
  description = "Whether to synthesize IPv6 addresses"
  type        = bool
  default     = true
}

variable "private_subnet_tags" {
  description = "Further tags of the private subnets"
  type        = map(string)
  default     = {}
}

variable "private_subnet_tags_per_az" {
  description = "Further tags by zone"
  type        = map(map(string))
  default     = {}
}

variable "private_route_table_tags" {
  description = "Further tags of their route tables"
  type        = map(string)
  default     = {}
}

variable "private_dedicated_acl" {
  description = "Whether they get a network ACL of their own"
  type        = bool
  default     = false
}

variable "private_inbound_acl_rules" {
  description = "Inbound rules of that ACL"
  type        = list(map(string))
  default     = [{ rule_number = 100, rule_action = "allow", protocol = "-1", cidr_block = "0.0.0.0/0" }]
}

variable "private_acl_tags" {
  description = "Further tags of that ACL"
  type        = map(string)
  default     = {}
}

variable "database_subnets" {
  description = "Ranges of the database subnets"
  type        = list(string)
  default     = []
}

variable "database_subnet_names" {
  description = "Names of the database subnets"
  type        = list(string)
  default     = []
}

variable "database_subnet_suffix" {
  description = "Part of the generated names"
  type        = string
  default     = "database"
}

variable "database_subnet_ipv6_prefixes" {
  description = "Numbers of their IPv6 ranges"
  type        = list(string)
  default     = []
}

variable "database_subnet_enable_dns64" {
  description = "Whether to synthesize IPv6 addresses"
  type        = bool
  default     = true
}

variable "database_subnet_tags" {
  description = "Further tags of the database subnets"
  type        = map(string)
  default     = {}
}

variable "database_subnet_tags_per_az" {
  description = "Further tags by zone"
  type        = map(map(string))
  default     = {}
}

variable "database_route_table_tags" {
  description = "Further tags of their route tables"
  type        = map(string)
  default     = {}
}

variable "database_dedicated_acl" {
  description = "Whether they get a network ACL of their own"
  type        = bool
  default     = false
}

variable "database_inbound_acl_rules" {
  description = "Inbound rules of that ACL"
  type        = list(map(string))
  default     = [{ rule_number = 100, rule_action = "allow", protocol = "-1", cidr_block = "0.0.0.0/0" }]
}

variable "database_acl_tags" {
  description = "Further tags of that ACL"
  type        = map(string)
  default     = {}
}

variable "cache_subnets" {
  description = "Ranges of the cache subnets"
  type        = list(string)
  default     = []
}

variable "cache_subnet_names" {
  description = "Names of the cache subnets"
  type        = list(string)
  default     = []
}

variable "cache_subnet_suffix" {
  description = "Part of the generated names"
  type        = string
  default     = "cache"
}

variable "cache_subnet_ipv6_prefixes" {
  description = "Numbers of their IPv6 ranges"
  type        = list(string)
  default     = []
}

variable "cache_subnet_enable_dns64" {
  description = "Whether to synthesize IPv6 addresses"
  type        = bool
  default     = true
}

variable "cache_subnet_tags" {
  description = "Further tags of the cache subnets"
  type        = map(string)
  default     = {}
}

variable "cache_subnet_tags_per_az" {
  description = "Further tags by zone"
  type        = map(map(string))
  default     = {}
}

variable "cache_route_table_tags" {
  description = "Further tags of their route tables"
  type        = map(string)
  default     = {}
}

variable "cache_dedicated_acl" {
  description = "Whether they get a network ACL of their own"
  type        = bool
  default     = false
}

variable "cache_inbound_acl_rules" {
  description = "Inbound rules of that ACL"
  type        = list(map(string))
  default     = [{ rule_number = 100, rule_action = "allow", protocol = "-1", cidr_block = "0.0.0.0/0" }]
}

variable "cache_acl_tags" {
  description = "Further tags of that ACL"
  type        = map(string)
  default     = {}
}

variable "intra_subnets" {
  description = "Ranges of the intra subnets"
  type        = list(string)
  default     = []
}

variable "intra_subnet_names" {
  description = "Names of the intra subnets"
  type        = list(string)
  default     = []
}

variable "intra_subnet_suffix" {
  description = "Part of the generated names"
  type        = string
  default     = "intra"
}

variable "intra_subnet_ipv6_prefixes" {
  description = "Numbers of their IPv6 ranges"
  type        = list(string)
  default     = []
}

variable "intra_subnet_enable_dns64" {
  description = "Whether to synthesize IPv6 addresses"
  type        = bool
  default     = true
}

variable "intra_subnet_tags" {
  description = "Further tags of the intra subnets"
  type        = map(string)
  default     = {}
}

variable "intra_subnet_tags_per_az" {
  description = "Further tags by zone"
  type        = map(map(string))
  default     = {}
}

variable "intra_route_table_tags" {
  description = "Further tags of their route tables"
  type        = map(string)
  default     = {}
}

variable "intra_dedicated_acl" {
  description = "Whether they get a network ACL of their own"
  type        = bool
  default     = false
}

variable "intra_inbound_acl_rules" {
  description = "Inbound rules of that ACL"
  type        = list(map(string))
  default     = [{ rule_number = 100, rule_action = "allow", protocol = "-1", cidr_block = "0.0.0.0/0" }]
}

variable "intra_acl_tags" {
  description = "Further tags of that ACL"
  type        = map(string)
  default     = {}
}
