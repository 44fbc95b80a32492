variable "names" {
  type    = list(string)
  default = ["a"]
}

output "first" {
  value = var.names[0]
}
