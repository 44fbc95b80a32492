resource "aws_subnet" "public" {
  count = var.create ? length(var.public_subnets) : 0

  vpc_id                  = local.vpc_id
  cidr_block              = element(concat(var.public_subnets, [""]), count.index)
  availability_zone       = length(regexall("^[a-z]{2}-", element(var.azs, count.index))) > 0 ? element(var.azs, count.index) : null
  availability_zone_id    = length(regexall("^[a-z]{2}-", element(var.azs, count.index))) == 0 ? element(var.azs, count.index) : null
  enable_dns64            = var.enable_ipv6 && var.public_subnet_enable_dns64
  ipv6_cidr_block         = var.enable_ipv6 && length(var.public_subnet_ipv6_prefixes) > 0 ? cidrsubnet(aws_vpc.this[0].ipv6_cidr_block, 8, var.public_subnet_ipv6_prefixes[count.index]) : null
  map_public_ip_on_launch = var.map_public_ip_on_launch

  tags = merge(
    { Name = try(var.public_subnet_names[count.index], format("${var.name}-${var.public_subnet_suffix}-%s", element(var.azs, count.index))) },
    var.tags,
    var.public_subnet_tags,
    lookup(var.public_subnet_tags_per_az, element(var.azs, count.index), {}),
  )
}

resource "aws_route_table" "public" {
  count = length(aws_subnet.public) > 0 ? 1 : 0

  vpc_id = local.vpc_id
  tags   = merge({ Name = "${var.name}-${var.public_subnet_suffix}-${count.index}" }, var.tags, var.public_route_table_tags)
}

resource "aws_route_table_association" "public" {
  count = length(aws_subnet.public)

  subnet_id      = element(aws_subnet.public[*].id, count.index)
  route_table_id = element(coalescelist(aws_route_table.public[*].id, [""]), count.index)
}

resource "aws_network_acl" "public" {
  count = length(aws_subnet.public) > 0 && var.public_dedicated_acl ? 1 : 0

  vpc_id     = local.vpc_id
  subnet_ids = aws_subnet.public[*].id
  tags       = merge({ Name = "${var.name}-${var.public_subnet_suffix}" }, var.tags, var.public_acl_tags)
}

resource "aws_network_acl_rule" "public_inbound" {
  count = length(aws_network_acl.public) * length(var.public_inbound_acl_rules)

  network_acl_id = aws_network_acl.public[0].id
  rule_number    = var.public_inbound_acl_rules[count.index]["rule_number"]
  rule_action    = var.public_inbound_acl_rules[count.index]["rule_action"]
  protocol       = var.public_inbound_acl_rules[count.index]["protocol"]
  from_port      = lookup(var.public_inbound_acl_rules[count.index], "from_port", null)
  to_port        = lookup(var.public_inbound_acl_rules[count.index], "to_port", null)
  cidr_block     = lookup(var.public_inbound_acl_rules[count.index], "cidr_block", null)
}

resource "aws_subnet" "private" {
  count = var.create ? length(var.private_subnets) : 0

  vpc_id               = local.vpc_id
  cidr_block           = element(concat(var.private_subnets, [""]), count.index)
  availability_zone    = length(regexall("^[a-z]{2}-", element(var.azs, count.index))) > 0 ? element(var.azs, count.index) : null
  availability_zone_id = length(regexall("^[a-z]{2}-", element(var.azs, count.index))) == 0 ? element(var.azs, count.index) : null
  enable_dns64         = var.enable_ipv6 && var.private_subnet_enable_dns64
  ipv6_cidr_block      = var.enable_ipv6 && length(var.private_subnet_ipv6_prefixes) > 0 ? cidrsubnet(aws_vpc.this[0].ipv6_cidr_block, 8, var.private_subnet_ipv6_prefixes[count.index]) : null

  tags = merge(
    { Name = try(var.private_subnet_names[count.index], format("${var.name}-${var.private_subnet_suffix}-%s", element(var.azs, count.index))) },
    var.tags,
    var.private_subnet_tags,
    lookup(var.private_subnet_tags_per_az, element(var.azs, count.index), {}),
  )
}

resource "aws_route_table" "private" {
  count = length(aws_subnet.private) > 0 ? max(1, local.nat_gateways) : 0

  vpc_id = local.vpc_id
  tags   = merge({ Name = "${var.name}-${var.private_subnet_suffix}-${count.index}" }, var.tags, var.private_route_table_tags)
}

resource "aws_route_table_association" "private" {
  count = length(aws_subnet.private)

  subnet_id      = element(aws_subnet.private[*].id, count.index)
  route_table_id = element(coalescelist(aws_route_table.private[*].id, [""]), count.index)
}

resource "aws_network_acl" "private" {
  count = length(aws_subnet.private) > 0 && var.private_dedicated_acl ? 1 : 0

  vpc_id     = local.vpc_id
  subnet_ids = aws_subnet.private[*].id
  tags       = merge({ Name = "${var.name}-${var.private_subnet_suffix}" }, var.tags, var.private_acl_tags)
}

resource "aws_network_acl_rule" "private_inbound" {
  count = length(aws_network_acl.private) * length(var.private_inbound_acl_rules)

  network_acl_id = aws_network_acl.private[0].id
  rule_number    = var.private_inbound_acl_rules[count.index]["rule_number"]
  rule_action    = var.private_inbound_acl_rules[count.index]["rule_action"]
  protocol       = var.private_inbound_acl_rules[count.index]["protocol"]
  from_port      = lookup(var.private_inbound_acl_rules[count.index], "from_port", null)
  to_port        = lookup(var.private_inbound_acl_rules[count.index], "to_port", null)
  cidr_block     = lookup(var.private_inbound_acl_rules[count.index], "cidr_block", null)
}

resource "aws_subnet" "database" {
  count = var.create ? length(var.database_subnets) : 0

  vpc_id               = local.vpc_id
  cidr_block           = element(concat(var.database_subnets, [""]), count.index)
  availability_zone    = length(regexall("^[a-z]{2}-", element(var.azs, count.index))) > 0 ? element(var.azs, count.index) : null
  availability_zone_id = length(regexall("^[a-z]{2}-", element(var.azs, count.index))) == 0 ? element(var.azs, count.index) : null
  enable_dns64         = var.enable_ipv6 && var.database_subnet_enable_dns64
  ipv6_cidr_block      = var.enable_ipv6 && length(var.database_subnet_ipv6_prefixes) > 0 ? cidrsubnet(aws_vpc.this[0].ipv6_cidr_block, 8, var.database_subnet_ipv6_prefixes[count.index]) : null

  tags = merge(
    { Name = try(var.database_subnet_names[count.index], format("${var.name}-${var.database_subnet_suffix}-%s", element(var.azs, count.index))) },
    var.tags,
    var.database_subnet_tags,
    lookup(var.database_subnet_tags_per_az, element(var.azs, count.index), {}),
  )
}

resource "aws_route_table" "database" {
  count = length(aws_subnet.database) > 0 ? 1 : 0

  vpc_id = local.vpc_id
  tags   = merge({ Name = "${var.name}-${var.database_subnet_suffix}-${count.index}" }, var.tags, var.database_route_table_tags)
}

resource "aws_route_table_association" "database" {
  count = length(aws_subnet.database)

  subnet_id      = element(aws_subnet.database[*].id, count.index)
  route_table_id = element(coalescelist(aws_route_table.database[*].id, [""]), count.index)
}

resource "aws_network_acl" "database" {
  count = length(aws_subnet.database) > 0 && var.database_dedicated_acl ? 1 : 0

  vpc_id     = local.vpc_id
  subnet_ids = aws_subnet.database[*].id
  tags       = merge({ Name = "${var.name}-${var.database_subnet_suffix}" }, var.tags, var.database_acl_tags)
}

resource "aws_network_acl_rule" "database_inbound" {
  count = length(aws_network_acl.database) * length(var.database_inbound_acl_rules)

  network_acl_id = aws_network_acl.database[0].id
  rule_number    = var.database_inbound_acl_rules[count.index]["rule_number"]
  rule_action    = var.database_inbound_acl_rules[count.index]["rule_action"]
  protocol       = var.database_inbound_acl_rules[count.index]["protocol"]
  from_port      = lookup(var.database_inbound_acl_rules[count.index], "from_port", null)
  to_port        = lookup(var.database_inbound_acl_rules[count.index], "to_port", null)
  cidr_block     = lookup(var.database_inbound_acl_rules[count.index], "cidr_block", null)
}

resource "aws_subnet" "cache" {
  count = var.create ? length(var.cache_subnets) : 0

  vpc_id               = local.vpc_id
  cidr_block           = element(concat(var.cache_subnets, [""]), count.index)
  availability_zone    = length(regexall("^[a-z]{2}-", element(var.azs, count.index))) > 0 ? element(var.azs, count.index) : null
  availability_zone_id = length(regexall("^[a-z]{2}-", element(var.azs, count.index))) == 0 ? element(var.azs, count.index) : null
  enable_dns64         = var.enable_ipv6 && var.cache_subnet_enable_dns64
  ipv6_cidr_block      = var.enable_ipv6 && length(var.cache_subnet_ipv6_prefixes) > 0 ? cidrsubnet(aws_vpc.this[0].ipv6_cidr_block, 8, var.cache_subnet_ipv6_prefixes[count.index]) : null

  tags = merge(
    { Name = try(var.cache_subnet_names[count.index], format("${var.name}-${var.cache_subnet_suffix}-%s", element(var.azs, count.index))) },
    var.tags,
    var.cache_subnet_tags,
    lookup(var.cache_subnet_tags_per_az, element(var.azs, count.index), {}),
  )
}

resource "aws_route_table" "cache" {
  count = length(aws_subnet.cache) > 0 ? 1 : 0

  vpc_id = local.vpc_id
  tags   = merge({ Name = "${var.name}-${var.cache_subnet_suffix}-${count.index}" }, var.tags, var.cache_route_table_tags)
}

resource "aws_route_table_association" "cache" {
  count = length(aws_subnet.cache)

  subnet_id      = element(aws_subnet.cache[*].id, count.index)
  route_table_id = element(coalescelist(aws_route_table.cache[*].id, [""]), count.index)
}

resource "aws_network_acl" "cache" {
  count = length(aws_subnet.cache) > 0 && var.cache_dedicated_acl ? 1 : 0

  vpc_id     = local.vpc_id
  subnet_ids = aws_subnet.cache[*].id
  tags       = merge({ Name = "${var.name}-${var.cache_subnet_suffix}" }, var.tags, var.cache_acl_tags)
}

resource "aws_network_acl_rule" "cache_inbound" {
  count = length(aws_network_acl.cache) * length(var.cache_inbound_acl_rules)

  network_acl_id = aws_network_acl.cache[0].id
  rule_number    = var.cache_inbound_acl_rules[count.index]["rule_number"]
  rule_action    = var.cache_inbound_acl_rules[count.index]["rule_action"]
  protocol       = var.cache_inbound_acl_rules[count.index]["protocol"]
  from_port      = lookup(var.cache_inbound_acl_rules[count.index], "from_port", null)
  to_port        = lookup(var.cache_inbound_acl_rules[count.index], "to_port", null)
  cidr_block     = lookup(var.cache_inbound_acl_rules[count.index], "cidr_block", null)
}

resource "aws_subnet" "intra" {
  count = var.create ? length(var.intra_subnets) : 0

  vpc_id               = local.vpc_id
  cidr_block           = element(concat(var.intra_subnets, [""]), count.index)
  availability_zone    = length(regexall("^[a-z]{2}-", element(var.azs, count.index))) > 0 ? element(var.azs, count.index) : null
  availability_zone_id = length(regexall("^[a-z]{2}-", element(var.azs, count.index))) == 0 ? element(var.azs, count.index) : null
  enable_dns64         = var.enable_ipv6 && var.intra_subnet_enable_dns64
  ipv6_cidr_block      = var.enable_ipv6 && length(var.intra_subnet_ipv6_prefixes) > 0 ? cidrsubnet(aws_vpc.this[0].ipv6_cidr_block, 8, var.intra_subnet_ipv6_prefixes[count.index]) : null

  tags = merge(
    { Name = try(var.intra_subnet_names[count.index], format("${var.name}-${var.intra_subnet_suffix}-%s", element(var.azs, count.index))) },
    var.tags,
    var.intra_subnet_tags,
    lookup(var.intra_subnet_tags_per_az, element(var.azs, count.index), {}),
  )
}

resource "aws_route_table" "intra" {
  count = length(aws_subnet.intra) > 0 ? 1 : 0

  vpc_id = local.vpc_id
  tags   = merge({ Name = "${var.name}-${var.intra_subnet_suffix}-${count.index}" }, var.tags, var.intra_route_table_tags)
}

resource "aws_route_table_association" "intra" {
  count = length(aws_subnet.intra)

  subnet_id      = element(aws_subnet.intra[*].id, count.index)
  route_table_id = element(coalescelist(aws_route_table.intra[*].id, [""]), count.index)
}

resource "aws_network_acl" "intra" {
  count = length(aws_subnet.intra) > 0 && var.intra_dedicated_acl ? 1 : 0

  vpc_id     = local.vpc_id
  subnet_ids = aws_subnet.intra[*].id
  tags       = merge({ Name = "${var.name}-${var.intra_subnet_suffix}" }, var.tags, var.intra_acl_tags)
}

resource "aws_network_acl_rule" "intra_inbound" {
  count = length(aws_network_acl.intra) * length(var.intra_inbound_acl_rules)

  network_acl_id = aws_network_acl.intra[0].id
  rule_number    = var.intra_inbound_acl_rules[count.index]["rule_number"]
  rule_action    = var.intra_inbound_acl_rules[count.index]["rule_action"]
  protocol       = var.intra_inbound_acl_rules[count.index]["protocol"]
  from_port      = lookup(var.intra_inbound_acl_rules[count.index], "from_port", null)
  to_port        = lookup(var.intra_inbound_acl_rules[count.index], "to_port", null)
  cidr_block     = lookup(var.intra_inbound_acl_rules[count.index], "cidr_block", null)
}

resource "aws_db_subnet_group" "this" {
  count = length(aws_subnet.database) > 0 && var.create_database_subnet_group ? 1 : 0

  name       = lower(coalesce(var.name, "database"))
  subnet_ids = aws_subnet.database[*].id
  tags       = var.tags
}

resource "aws_elasticache_subnet_group" "this" {
  count = length(aws_subnet.cache) > 0 && var.create_cache_subnet_group ? 1 : 0

  name       = lower(coalesce(var.name, "cache"))
  subnet_ids = aws_subnet.cache[*].id
  tags       = var.tags
}
