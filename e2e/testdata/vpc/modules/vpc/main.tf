terraform {
  required_version = ">= 1.9"
  required_providers {
    aws = { source = "hashicorp/aws", version = ">= 6.0" }
  }
  provider_meta "aws" {
    user_agent = ["example/vpc"]
  }
}

locals {
  # Subnets in a secondary range wait for its association.
  vpc_id       = try(aws_vpc_ipv4_cidr_block_association.this[0].vpc_id, aws_vpc.this[0].id, "")
  nat_gateways = var.create && var.enable_nat_gateway ? (var.single_nat_gateway ? 1 : length(var.azs)) : 0
  nat_ips      = coalescelist(var.external_nat_ip_ids, aws_eip.nat[*].id, [""])
}

resource "aws_vpc" "this" {
  count = var.create ? 1 : 0

  cidr_block                           = var.cidr
  instance_tenancy                     = var.instance_tenancy
  enable_dns_hostnames                 = var.enable_dns_hostnames
  enable_dns_support                   = var.enable_dns_support
  enable_network_address_usage_metrics = var.enable_usage_metrics
  assign_generated_ipv6_cidr_block     = var.enable_ipv6 ? true : null
  tags                                 = merge({ Name = var.name }, var.tags, var.vpc_tags)

  lifecycle {
    precondition {
      condition     = length(var.azs) > 0
      error_message = "${var.name} needs a zone."
    }
    postcondition {
      condition     = self.arn != ""
      error_message = "The network has no ARN."
    }
  }
}

resource "aws_vpc_ipv4_cidr_block_association" "this" {
  count = var.create ? length(var.secondary_cidrs) : 0

  vpc_id     = aws_vpc.this[0].id
  cidr_block = var.secondary_cidrs[count.index]
}

resource "aws_vpc_dhcp_options" "this" {
  count = var.create && var.enable_dhcp_options ? 1 : 0

  domain_name         = var.dhcp_domain_name
  domain_name_servers = var.dhcp_name_servers
  ntp_servers         = var.dhcp_ntp_servers
  tags                = merge(var.tags, var.dhcp_options_tags)
}

resource "aws_vpc_dhcp_options_association" "this" {
  count = length(aws_vpc_dhcp_options.this)

  vpc_id          = local.vpc_id
  dhcp_options_id = one(aws_vpc_dhcp_options.this[*].id)
}

resource "aws_internet_gateway" "this" {
  count = var.create_igw && length(aws_subnet.public) > 0 ? 1 : 0

  vpc_id = local.vpc_id
  tags   = merge({ Name = var.name }, var.tags, var.igw_tags)
}

resource "aws_egress_only_internet_gateway" "this" {
  count = var.create && var.enable_ipv6 ? 1 : 0

  vpc_id = local.vpc_id
}

resource "aws_route" "internet" {
  count = length(aws_internet_gateway.this)

  route_table_id         = aws_route_table.public[0].id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.this[0].id

  timeouts {
    create = "5m"
  }
}

resource "aws_eip" "nat" {
  count = length(var.external_nat_ip_ids) == 0 ? local.nat_gateways : 0

  domain     = "vpc"
  tags       = merge({ Name = format("%s-%s", var.name, element(var.azs, count.index)) }, var.tags, var.nat_eip_tags)
  depends_on = [aws_internet_gateway.this]
}

resource "aws_nat_gateway" "this" {
  count = local.nat_gateways

  allocation_id = element(local.nat_ips, count.index)
  subnet_id     = element(aws_subnet.public[*].id, count.index)
  tags          = merge(var.tags, var.nat_gateway_tags)
}

resource "aws_route" "nat" {
  count = local.nat_gateways

  route_table_id         = element(aws_route_table.private[*].id, count.index)
  destination_cidr_block = var.nat_destination
  nat_gateway_id         = element(aws_nat_gateway.this[*].id, count.index)
}

resource "aws_vpn_gateway" "this" {
  count = var.create && var.enable_vpn_gateway ? 1 : 0

  vpc_id          = local.vpc_id
  amazon_side_asn = var.amazon_side_asn
  tags            = merge(var.tags, var.vpn_gateway_tags)
}

resource "aws_vpn_gateway_route_propagation" "private" {
  count = var.propagate_vpn_routes ? length(aws_vpn_gateway.this) * length(aws_route_table.private) : 0

  route_table_id = aws_route_table.private[count.index].id
  vpn_gateway_id = aws_vpn_gateway.this[0].id
}

resource "aws_customer_gateway" "this" {
  for_each = { for name, gateway in var.customer_gateways : name => gateway if var.create }

  bgp_asn     = each.value["bgp_asn"]
  ip_address  = each.value["ip_address"]
  device_name = lookup(each.value, "device_name", null)
  type        = "ipsec.1"

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_vpn_connection" "this" {
  for_each = aws_customer_gateway.this

  customer_gateway_id   = each.value.id
  vpn_gateway_id        = try(aws_vpn_gateway.this[0].id, null)
  type                  = each.value.type
  tunnel1_preshared_key = var.vpn_shared_key
}

check "subnets_are_distinct" {
  assert {
    condition     = length(toset(flatten([var.public_subnets, var.private_subnets]))) == length(concat(var.public_subnets, var.private_subnets))
    error_message = "A range is both public and private."
  }
}
