terraform {
  backend "azurerm" {
    storage_account_name = "acct"
    container_name       = "states"
    key                  = "terraform/a b.tfstate"
    snapshot             = true
  }
}
