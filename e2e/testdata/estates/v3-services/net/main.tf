variable "zones" {
  default = ["x"]
}

variable "private" {}

resource "null_resource" "subnet" {
  count = "${var.private ? length(var.zones) : 0}"

  triggers {
    cidr = "${cidrsubnet("10.1.0.0/16", 4, count.index)}"
  }
}

output "subnets" {
  value = "${null_resource.subnet.*.triggers.cidr}"
}

output "private" {
  value = "${var.private}"
}
