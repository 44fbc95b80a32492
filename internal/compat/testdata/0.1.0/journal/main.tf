resource "terraform_data" "done" { input = "kept" }

resource "terraform_data" "open" {
  input = terraform_data.done.output
  provisioner "local-exec" { command = "touch started; sleep 3" }
}
