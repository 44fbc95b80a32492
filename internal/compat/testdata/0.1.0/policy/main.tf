resource "terraform_data" "sized" { input = 2 }
