variable "targets" { type = "list" }
variable "strict" {}

resource "null_resource" "probe" {
  triggers = {
    targets = "${jsonencode(var.targets)}"
    strict  = "${var.strict}"
    mode    = "${var.strict ? "fail" : "warn"}"
  }
}

output "checked" {
  value = "${sort(var.targets)}"
}
