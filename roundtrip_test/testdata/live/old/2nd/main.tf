variable "after" {}

resource "null_resource" "early" {}

resource "null_resource" "late" {
  triggers = {
    after = "${var.after}"
  }
}

output "early" {
  value = "${null_resource.early.id}"
}
