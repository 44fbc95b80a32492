provider "aws" {
  region                      = "us-east-1"
  access_key                  = "test"
  secret_key                  = "test"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true

  endpoints {
    ec2         = "http://127.0.0.1:9"
    elasticache = "http://127.0.0.1:9"
    iam         = "http://127.0.0.1:9"
    logs        = "http://127.0.0.1:9"
    rds         = "http://127.0.0.1:9"
    sts         = "http://127.0.0.1:9"
  }

  default_tags {
    tags = { Owner = "network" }
  }
}

locals {
  azs   = formatlist("us-east-1%s", ["a", "b", "c"])
  tiers = chunklist([for n in range(15) : cidrsubnet("10.0.0.0/16", 8, n)], 3)
}

module "full" {
  source = "./modules/vpc"

  name                           = "Full"
  azs                            = local.azs
  secondary_cidrs                = ["10.1.0.0/16"]
  public_subnets                 = local.tiers[0]
  private_subnets                = local.tiers[1]
  database_subnets               = local.tiers[2]
  cache_subnets                  = slice(local.tiers[3], 0, 2)
  intra_subnets                  = local.tiers[4]
  private_subnet_names           = ["first"]
  public_subnet_tags_per_az      = { (local.azs[1]) = { Preferred = true } }
  public_subnet_ipv6_prefixes    = range(3)
  public_dedicated_acl           = true
  enable_ipv6                    = true
  enable_nat_gateway             = true
  enable_dhcp_options            = true
  dhcp_domain_name               = "internal.example"
  enable_vpn_gateway             = true
  propagate_vpn_routes           = true
  vpn_shared_key                 = "not_a_real_key"
  customer_gateways              = { office = { bgp_asn = 65000, ip_address = "192.0.2.1" } }
  default_security_group_ingress = [{ self = true }, { cidr_blocks = "10.0.0.0/8,172.16.0.0/12", from_port = 22, to_port = 22, protocol = "tcp" }]
  default_routes                 = [{ cidr_block = "0.0.0.0/0" }]
  enable_flow_log                = true
  flow_log_fields                = ["srcaddr", "dstaddr"]
  flow_log_archive               = { bucket_arn = "arn:aws:s3:::example" }
  tags                           = { Stage = "test" }

  security_groups = {
    web   = { rules = [{ port = 443, cidrs = ["0.0.0.0/0"] }, { port = 8080 }] }
    empty = {}
  }

  endpoints = {
    s3  = { type = "Gateway", policy = { Statement = [{ Effect = "Allow", Principal = "*", Action = "*", Resource = "*" }] } }
    ssm = { dns_options = { ip_type = "ipv4" }, tags = { Use = "sessions" } }
    sqs = { create = false }
  }
}

module "small" {
  source   = "./modules/vpc"
  for_each = { on = true, off = false }

  create          = each.value
  name            = null
  azs             = ["us-east-1a"]
  private_subnets = cidrsubnets("10.0.0.0/16", 4, 8)
}

output "full" {
  value = module.full
}

output "small" {
  value = { for name, network in module.small : name => network.private_ranges }
}
