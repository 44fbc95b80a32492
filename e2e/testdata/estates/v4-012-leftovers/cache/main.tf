variable "password" {}

provider "null" {
  alias = "home"
}

resource "null_resource" "node" {
  provider = null.home
}

output "url" {
  value = "redis://:${var.password}@${null_resource.node.id}"
}
