terraform {
  required_providers {
    local = ">= 1.4"
  }
}

provider "null" {
  version = "~> 2.1"
  alias   = "east"
}

variable "zones" {
  type    = "list"
  default = ["a", "b", "c"]
}

variable "sizes" {
  type    = "map"
  default = { small = 1, large = 7 }
}

variable "owner" {
  type    = "string"
  default = "web"
}

locals {
  half = "${var.sizes["large"] / 2}"

  tags = merge(
    map("Owner", var.owner, "Stage", terraform.workspace),
    map(
      var.owner, true,
      "Size", "large",
    ),
  )
}

resource "random_password" "db" {
  length = 16
}

resource "random_id" "suffix" {
  for_each    = toset(concat(var.zones, list("z")))
  byte_length = 2
}

resource "tls_private_key" "deploy" {
  algorithm = "ECDSA"
}

resource "tls_cert_request" "deploy" {
  key_algorithm   = tls_private_key.deploy.algorithm
  private_key_pem = tls_private_key.deploy.private_key_pem

  subject {
    common_name = "deploy"
  }
}

resource "local_file" "note" {
  filename = "${path.module}/note.txt"
  content  = "%{for zone in var.zones}${zone} %{endfor}"
}

resource "null_resource" "app" {
  provider   = "null.east"
  depends_on = ["local_file.note", "module.cache"]
  triggers   = merge(local.tags, { half = local.half, flag = true, ids = join(",", [for z in var.zones : random_id.suffix[z].b64]) })

  provisioner "local-exec" {
    when       = "destroy"
    on_failure = "continue"
    command    = "echo ${var.owner}"
  }

  lifecycle {
    ignore_changes = ["*"]
  }
}

resource "null_resource" "migration" {
  triggers = {
    password = random_password.db.result
  }
}

module "cache" {
  source    = "./cache"
  password  = "${random_password.db.result}"
  providers = { "null.home" = "null.east" }
}

output "url" {
  value = module.cache.url
}

output "mixed" {
  value = list(1, "two")
}

output "half" { value = local.half }

output "public_key" {
  value = tls_private_key.deploy.public_key_pem
}
