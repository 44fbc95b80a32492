variable "name" {}
variable "count" {}
variable "tls" { default = false }
variable "ca_key" {}
variable "ca_cert" {}
variable "settings" { type = "map" }

provider "null" {
  alias = "home"
}

resource "null_resource" "host" {
  provider = "null.home"
  count    = "${var.count}"
  triggers = "${merge(var.settings, map("name", "${var.name}${count.index}.example.test"))}"
}

resource "tls_private_key" "key" {
  count     = "${var.tls}"
  algorithm = "ECDSA"
}

resource "tls_cert_request" "request" {
  count           = "${var.tls}"
  key_algorithm   = "ECDSA"
  private_key_pem = "${tls_private_key.key.private_key_pem}"
  dns_names       = ["${null_resource.host.*.triggers.name}", "localhost"]

  subject = {
    common_name = "${var.name}"
  }
}

resource "tls_locally_signed_cert" "cert" {
  count                 = "${var.tls}"
  cert_request_pem      = "${tls_cert_request.request.0.cert_request_pem}"
  ca_key_algorithm      = "ECDSA"
  ca_private_key_pem    = "${var.ca_key}"
  ca_cert_pem           = "${var.ca_cert}"
  validity_period_hours = 876000
  allowed_uses          = ["server_auth"]
}

module "probe" {
  source  = "./probe"
  targets = ["${null_resource.host.*.triggers.name}"]
  strict  = "${var.tls}"
}

output "hosts" {
  value = ["${module.probe.checked}"]
}
