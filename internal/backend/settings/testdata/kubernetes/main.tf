terraform {
  backend "kubernetes" {
    secret_suffix = "s"
    config_path   = "../kc"
    labels        = { a = "b" }
  }
}
