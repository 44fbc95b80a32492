terraform {
  required_version = "~> 0.12.20"

  required_providers {
    random = "~> 2.2"
  }
}
