terraform {
  backend "http" {
    address = "http://127.0.0.1:25820/s"
    headers = { X-Team = "a" }
  }
}
