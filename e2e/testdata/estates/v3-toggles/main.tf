terraform {
  required_version = "~> 0.11.7"
}

provider "random" {
  version = "~> 1.3"
}

provider "null" {
  version = "1.0.0"
}

locals {
  nat_count     = "${var.single_nat ? 1 : length(var.zones)}"
  is_production = "${var.environment == "production"}"

  tags = "${merge(
    var.extra_tags,
    map("Name", format("%s-%s", var.name, var.environment), "Bastion", var.create_bastion),
    map("Production", local.is_production, "Zoned", length(var.zones) > 0)
  )}"
}

resource "random_id" "bastion" {
  count       = "${var.create_bastion}"
  byte_length = 4
  keepers     = "${local.tags}"
}

resource "random_id" "vpn" {
  count       = "${var.create_vpn == "true" ? 1 : 0}"
  byte_length = 4
}

resource "null_resource" "no_bastion" {
  count = "${1 - var.create_bastion}"
}

resource "null_resource" "nat" {
  count = "${var.create_bastion && length(var.zones) > 0 ? local.nat_count : 0}"

  triggers {
    zone = "${element(var.zones, var.single_nat ? 0 : count.index)}"
    cidr = "${cidrsubnet("10.0.0.0/16", 8, count.index + 10)}"
    name = "${format("%s-nat-%02d", var.name, count.index + 1)}"
  }
}

resource "null_resource" "backup" {
  count = "${lookup(var.features, "backups", false) * lookup(var.replicas, var.environment)}"

  triggers {
    tracing = "${var.features["tracing"]}"
    metrics = "${lookup(var.features, "metrics", false)}"
    quorum  = "${var.count / 2 + 1}"
    spare   = "${(2 - var.count) / 2}"
    canary  = "${var.replicas["canary"]}"
    is_7    = "${var.count == 7}"
    is_1    = "${var.replicas["staging"] == 1 ? "one" : "many"}"
    on      = "${var.create_bastion == 1}"
    trap    = "${var.create_bastion == true}"
  }
}

resource "null_resource" "untagged" {
  triggers = "${var.extra_tags}"
}

resource "random_pet" "name" {
  prefix = "${var.pet_prefix}"
  length = "${local.is_production ? 3 : 2}"
}

resource "random_string" "password" {
  length           = 12
  special          = "${var.single_nat}"
  upper            = 1
  number           = "true"
  override_special = ""
}
