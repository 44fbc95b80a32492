provider "tls" { version = "~> 1.2" }
provider "null" { alias = "eu.west" }

variable "log" { default = "hooks.log" }

variable "subjects" {
  default = [{ common_name = "ca.example.test", organization = "Example" }]
}

resource "tls_private_key" "ca" {
  algorithm   = "ECDSA"
  ecdsa_curve = "P256"
}

resource "tls_self_signed_cert" "ca" {
  key_algorithm         = "${tls_private_key.ca.algorithm}"
  private_key_pem       = "${tls_private_key.ca.private_key_pem}"
  is_ca_certificate     = true
  validity_period_hours = "${24 * 365 * 100}"
  subject               = ["${var.subjects}"]

  allowed_uses = [
    "cert_signing", // to sign the services' certificates
    "crl_signing",
  ]
}

module "service" {
  source = "modules/service"

  name    = "api"
  count   = 2
  tls     = true
  ca_key  = "${tls_private_key.ca.private_key_pem}"
  ca_cert = "${tls_self_signed_cert.ca.cert_pem}"

  settings {
    retries = 3
    verbose = false
  }

  providers {
    "null.home" = "null.eu.west"
  }
}

module "1st-audit" {
  source  = "./modules/service/probe"
  targets = "${module.service.hosts}"
  strict  = "${length(module.service.hosts) > 1}"
}

resource null_resource hook {
  depends_on = ["module.1st-audit", "tls_private_key.ca"]

  triggers { log = "${var.log}", hosts = "${join(" ", module.service.hosts)}" }

  provisioner "local-exec" {
    command     = "echo ${null_resource.hook.id} $VERBOSE > /dev/null"
    interpreter = ["/bin/sh", "-c"]
    on_failure  = "continue"

    environment {
      VERBOSE = true
    }
  }

  provisioner "local-exec" {
    when    = "destroy"
    command = "echo gone >> ${var.log}"
  }

  lifecycle = {
    create_before_destroy = "true"
    ignore_changes        = ["triggers.hosts"]
  }
}

output "ca_key" {
  value = "${tls_private_key.ca.private_key_pem}"
}

output "hosts" {
  value = ["${module.service.hosts}"]
}

output "organization" {
  value = "${tls_self_signed_cert.ca.subject.0.organization}"
}
