resource "aws_default_security_group" "this" {
  count = var.create && var.manage_default_security_group ? 1 : 0

  vpc_id = aws_vpc.this[0].id
  tags   = merge(var.tags, var.default_tags)

  dynamic "ingress" {
    for_each = var.default_security_group_ingress
    content {
      self        = lookup(ingress.value, "self", null)
      cidr_blocks = compact(split(",", lookup(ingress.value, "cidr_blocks", "")))
      from_port   = lookup(ingress.value, "from_port", 0)
      to_port     = lookup(ingress.value, "to_port", 0)
      protocol    = lookup(ingress.value, "protocol", "-1")
    }
  }

  dynamic "egress" {
    for_each = var.default_security_group_egress
    iterator = rule
    content {
      cidr_blocks = compact(split(",", try(rule.value.cidr_blocks, "")))
      from_port   = try(rule.value.from_port, 0)
      to_port     = try(rule.value.to_port, 0)
      protocol    = try(rule.value.protocol, "-1")
    }
  }
}

resource "aws_default_route_table" "this" {
  count = var.create && var.manage_default_route_table ? 1 : 0

  default_route_table_id = aws_vpc.this[0].default_route_table_id

  dynamic "route" {
    for_each = var.default_routes
    content {
      cidr_block = route.value.cidr_block
      gateway_id = lookup(route.value, "gateway_id", one(aws_internet_gateway.this[*].id))
    }
  }
}

resource "aws_default_network_acl" "this" {
  count = var.create && var.manage_default_network_acl ? 1 : 0

  default_network_acl_id = aws_vpc.this[0].default_network_acl_id

  dynamic "ingress" {
    for_each = var.default_acl_rules
    content {
      action     = ingress.value.action
      rule_no    = ingress.value.rule_no
      protocol   = ingress.value.protocol
      cidr_block = try(ingress.value.cidr_block, null)
      from_port  = try(ingress.value.from_port, 0)
      to_port    = try(ingress.value.to_port, 0)
    }
  }

  lifecycle {
    ignore_changes = [subnet_ids]
  }
}

resource "aws_security_group" "this" {
  for_each = var.create ? var.security_groups : {}

  name_prefix = "${var.name}-${each.key}-"
  description = each.value.description
  vpc_id      = local.vpc_id
  egress      = []

  dynamic "ingress" {
    for_each = each.value.rules
    content {
      from_port   = ingress.value.port
      to_port     = ingress.value.port
      protocol    = ingress.value.protocol
      cidr_blocks = coalescelist(ingress.value.cidrs, aws_subnet.private[*].cidr_block)
    }
  }
}

locals {
  group_rules = flatten([
    for name, group in var.security_groups : [
      for rule in group.rules : { key = "${name}:${rule.port}", group = name, port = rule.port } if var.create && var.enable_ipv6
    ]
  ])
}

resource "aws_vpc_security_group_ingress_rule" "ipv6" {
  for_each = { for rule in local.group_rules : rule.key => rule }

  security_group_id = aws_security_group.this[each.value.group].id
  cidr_ipv6         = aws_vpc.this[0].ipv6_cidr_block
  from_port         = each.value.port
  to_port           = each.value.port
  ip_protocol       = "tcp"
}

# The number of these rules is known only after the apply.
resource "aws_security_group" "from_nat" {
  count = min(1, local.nat_gateways)

  vpc_id = local.vpc_id

  dynamic "ingress" {
    for_each = distinct(aws_nat_gateway.this[*].public_ip)
    content {
      from_port   = 443
      to_port     = 443
      protocol    = "tcp"
      cidr_blocks = ["${ingress.value}/32"]
    }
  }

  dynamic "egress" {
    for_each = var.vpn_shared_key == null ? [] : [500]
    content {
      from_port = egress.value
      to_port   = egress.value
      protocol  = "udp"
    }
  }
}

resource "aws_vpc_endpoint" "this" {
  for_each = { for name, endpoint in var.endpoints : name => endpoint if var.create && try(endpoint.create, true) }

  vpc_id            = local.vpc_id
  service_name      = try(each.value.service_name, "com.amazonaws.${data.aws_region.current.region}.${each.key}")
  vpc_endpoint_type = try(each.value.type, "Interface")
  subnet_ids        = try(each.value.type, "Interface") == "Interface" ? aws_subnet.private[*].id : null
  route_table_ids   = try(each.value.type, "Interface") == "Gateway" ? flatten([aws_route_table.private[*].id, aws_route_table.intra[*].id]) : null
  policy            = try(jsonencode(each.value.policy), null)
  tags              = merge(var.tags, try(each.value.tags, {}))

  dynamic "dns_options" {
    for_each = try([each.value.dns_options], [])
    content {
      dns_record_ip_type = try(dns_options.value.ip_type, null)
    }
  }

  timeouts {
    create = try(var.endpoint_timeouts.create, "10m")
  }
}
