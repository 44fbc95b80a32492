resource "aws_kms_key" "data" {
  description = "Data of ${var.name}"
  key_usage   = "ENCRYPT_DECRYPT"
}

resource "aws_kms_alias" "data" {
  name          = "alias/${var.name}"
  target_key_id = "${aws_kms_key.data.key_id}"
}

resource "aws_s3_bucket" "assets" {
  bucket = "${var.name}-assets"
  acl    = "private"
  region = "us-east-1"
  tags   = "${local.tags}"

  versioning {
    enabled = true
  }

  website {
    index_document = "index.html"
  }

  cors_rule {
    allowed_methods = ["GET"]
    allowed_origins = ["*"]
  }

  lifecycle_rule {
    id      = "old"
    prefix  = "tmp/"
    enabled = true

    expiration {
      days = 30
    }
  }
}

resource "aws_s3_bucket_object" "index" {
  bucket       = "${aws_s3_bucket.assets.id}"
  key          = "index.html"
  content      = "<h1>${var.name}</h1>"
  content_type = "text/html"
}

resource "aws_db_subnet_group" "orders" {
  name       = "orders"
  subnet_ids = ["${module.network.subnet_ids}"]
}

resource "aws_db_instance" "orders" {
  identifier           = "orders"
  name                 = "orders"
  engine               = "mysql"
  instance_class       = "db.t2.micro"
  allocated_storage    = 10
  username             = "app"
  password             = "not-a-secret"
  db_subnet_group_name = "${aws_db_subnet_group.orders.name}"
  replicate_source_db  = "${var.replica_of}"
  skip_final_snapshot  = true
}

resource "aws_dynamodb_table" "carts" {
  name           = "carts"
  hash_key       = "id"
  read_capacity  = 5
  write_capacity = 5

  attribute {
    name = "id"
    type = "S"
  }
}

resource "aws_sqs_queue" "jobs" {
  name                      = "${var.name}-jobs"
  message_retention_seconds = "${4 * 86400}"
}

resource "aws_sns_topic" "alerts" {
  name = "${var.name}-alerts"
}

resource "aws_ssm_parameter" "database" {
  name  = "/${var.name}/database"
  type  = "String"
  value = "${aws_db_instance.orders.id}"
}
