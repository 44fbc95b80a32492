terraform {
  backend "http" { }
}
