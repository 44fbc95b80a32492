terraform {
  backend "consul" {
    address = "127.0.0.1:18701"
    path    = "a/b"
    gzip    = true
  }
}
