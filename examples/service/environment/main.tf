variable "name" {
  type = string
}

variable "size" {
  type = number

  validation {
    condition     = var.size >= 1 && var.size <= 10
    error_message = "An environment has 1 to 10 servers."
  }
}

resource "terraform_data" "server" {
  count = var.size
  input = "${var.name}-${count.index}"
}

output "servers" {
  value = terraform_data.server[*].output
}
