resource "null_resource" "old" {}
resource "null_resource" "new" {}
