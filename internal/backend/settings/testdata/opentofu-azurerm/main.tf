terraform {
  backend "azurerm" {
    storage_account_name = "acct"
    container_name       = "states"
    key                  = "tofu/a b.tfstate"
    snapshot             = true
  }
}
