variable "none" {
  default = ""
}

variable "no_tags" {
  type    = map(string)
  default = {}
}

resource "tls_private_key" "ca" {
  algorithm = "ECDSA"
}

resource "tls_private_key" "leaf" {
  algorithm = "RSA"
  rsa_bits  = 1024
}

resource "tls_self_signed_cert" "ca" {
  private_key_pem       = tls_private_key.ca.private_key_pem
  validity_period_hours = 876000
  is_ca_certificate     = true
  allowed_uses          = ["cert_signing"]
  ip_addresses          = []

  subject {
    common_name = "ca.test"
    locality    = ""
    province    = var.none
  }
}

resource "tls_cert_request" "leaf" {
  private_key_pem = tls_private_key.leaf.private_key_pem
  ip_addresses    = ["192.0.2.1"]

  subject {
    organization = "Example"
  }
}

resource "tls_locally_signed_cert" "leaf" {
  cert_request_pem      = tls_cert_request.leaf.cert_request_pem
  ca_private_key_pem    = tls_private_key.ca.private_key_pem
  ca_cert_pem           = tls_self_signed_cert.ca.cert_pem
  validity_period_hours = 876000
  allowed_uses          = []
}

resource "local_file" "key" {
  filename = "key.pem"
  content  = tls_private_key.leaf.private_key_pem
}

resource "local_file" "empty" {
  filename = "empty.txt"
  content  = ""
}

resource "null_resource" "passed_on" {
  triggers = {
    key    = "key: ${tls_private_key.ca.private_key_pem}"
    public = tls_private_key.ca.public_key_pem
  }
}

resource "null_resource" "empty_from_variable" {
  triggers = var.no_tags
}

resource "null_resource" "empty" {
  triggers = {}
}

resource "random_id" "plain" {
  byte_length = 4
  prefix      = var.none
  keepers     = {}
}

resource "random_integer" "seeded" {
  min  = 0
  max  = 9
  seed = "s"
}

resource "random_pet" "joined" {
  count     = 1
  separator = ""
  prefix    = ""
}

resource "random_shuffle" "all" {
  input = ["a", "", "c"]
}

resource "random_string" "plain" {
  length = 8
}

resource "random_string" "special" {
  length           = 8
  number           = false
  min_special      = 2
  override_special = "-_"

  keepers = {
    id = random_id.plain.hex
  }
}

resource "template_dir" "copy" {
  source_dir      = "templates"
  destination_dir = "copy"
}

data "template_cloudinit_config" "boot" {
  gzip          = false
  base64_encode = false

  part {
    content = "one"
  }

  part {
    content      = "two"
    content_type = "text/x-shellscript"
  }
}

data "null_data_source" "values" {
  inputs = {
    "a.b" = "c"
  }
}

module "second" {
  source = "./2nd"
  after  = null_resource.before.id
}

# The module's first resource comes before this one, and its other after.
resource "null_resource" "before" {
  triggers = {
    early = module.second.early
  }
}
