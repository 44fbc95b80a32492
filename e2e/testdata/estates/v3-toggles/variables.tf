variable "name" {
  description = "Prefix for every name, such as \"shop\""
}

variable "environment" {
  default = "staging"
}

variable "create_bastion" {
  default = true
}

variable "create_vpn" {
  default = "false"
}

variable "single_nat" {
  default = false
}

variable "count" {
  default = 5
}

variable "replicas" {
  type = "map"

  default = {
    staging    = 1
    production = 3
  }
}

variable "features" {
  default = {
    backups = true
    tracing = false
  }
}

variable "zones" {
  type    = "list"
  default = []
}

variable "extra_tags" {
  type    = "map"
  default = {}
}

variable "pet_prefix" {
  default = ""
}
