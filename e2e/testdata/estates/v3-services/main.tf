variable "users" {
  type = "list"

  default = [
    {
      name  = "ana"
      admin = true
      quota = 10
    },
    {
      name  = "bo"
      admin = false
      quota = 5
    },
  ]
}

variable "regions" {
  type = "map"

  default = {
    "eu-west-1" = ["a", "b"]
    "us-east-1" = []
  }
}

variable "region" {
  default = "us-east-1"
}

variable "suffix" {
  default = 0
}

variable "none" {
  default = []
}

locals {
  zones = "${var.regions[var.region]}"

  defaults {
    enabled = true
    weight  = 100
  }

  settings = "${merge(local.defaults, map("weight", 50))}"
}

module "net" {
  source  = "./net"
  zones   = ["${local.zones}"]
  private = "${lookup(local.settings, "enabled")}"
}

module "spare" {
  source  = "./net"
  zones   = []
  private = "false"
}

data "null_data_source" "user" {
  count = "${length(var.users)}"

  inputs = {
    name = "${lookup(var.users[count.index], "name")}"
    role = "${lookup(var.users[count.index], "admin", false) ? "admin" : "user"}"
    half = "${lookup(var.users[count.index], "quota") / 2}"
  }
}

data "template_cloudinit_config" "boot" {
  gzip          = false
  base64_encode = "${local.settings["enabled"]}"

  part {
    content = "${jsonencode(var.users)}"
  }

  part = {
    content_type = "text/x-shellscript"
    content      = "echo ${join(" ", data.null_data_source.user.*.outputs.role)}"
  }
}

resource "random_integer" "priority" {
  min = "${local.settings["weight"]}"
  max = "${local.settings["weight"] * 2}"

  keepers {}
}

resource "random_shuffle" "nothing" {
  input = ["${var.none}", "${module.spare.subnets}", "only"]
}

resource "random_id" "name" {
  byte_length = 2
  prefix      = "${var.suffix != 0 ? "v${var.suffix}-" : ""}"
}

resource "random_pet" "name" {
  separator = ""
}

resource "tls_private_key" "ssh" {
  algorithm = "RSA"
  rsa_bits  = "1024"
}

resource "local_file" "key" {
  filename = "id_rsa"
  content  = "${tls_private_key.ssh.private_key_pem}"
}

resource "local_file" "empty" {
  filename = "empty"
  content  = ""
}

resource "null_resource" "user" {
  count    = "${data.null_data_source.user.count}"
  triggers = "${data.null_data_source.user.*.outputs[count.index]}"
}

resource "null_resource" "summary" {
  triggers {
    boot    = "${sha1(data.template_cloudinit_config.boot.rendered)}"
    subnets = "${join(",", module.net.subnets)}"
    private = "${module.net.private}"
    middle  = "${random_integer.priority.result / 2}"
    first   = "${data.null_data_source.user.0.outputs["name"]}"
    env     = "${terraform.env}"
    empty   = ""
  }
}
