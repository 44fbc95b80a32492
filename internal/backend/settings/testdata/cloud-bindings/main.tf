terraform {
  cloud {
    hostname     = "127.0.0.1:18700"
    organization = "acme"
    workspaces {
      tags = { a = "b" }
    }
  }
}
