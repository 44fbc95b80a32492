lifecycle "terraform_data.kept" {
  retain_on_delete = true
}

lifecycle "terraform_data.sized" {
  replace_on_changes    = ["input"]
  create_before_replace = true
  detach_before_replace = true
}
