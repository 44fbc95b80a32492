terraform {
  required_version = "~> 0.11.8"
}

variable "endpoint" {}

variable "name" {
  default = "shop"
}

variable "replica_of" {
  default = ""
}

variable "detailed_monitoring" {
  default = false
}

variable "admin_blocks" {
  type    = "list"
  default = []
}

provider "aws" {
  version = "~> 1.60"
  region  = "us-east-1"

  s3_force_path_style     = true
  skip_get_ec2_platforms  = true
  skip_metadata_api_check = true

  endpoints {
    autoscaling      = "${var.endpoint}"
    cloudwatchevents = "${var.endpoint}"
    cloudwatchlogs   = "${var.endpoint}"
    dynamodb         = "${var.endpoint}"
    ec2              = "${var.endpoint}"
    ecr              = "${var.endpoint}"
    ecs              = "${var.endpoint}"
    elb              = "${var.endpoint}"
    iam              = "${var.endpoint}"
    kinesis          = "${var.endpoint}"
    kms              = "${var.endpoint}"
    r53              = "${var.endpoint}"
    rds              = "${var.endpoint}"
    s3               = "${var.endpoint}"
    sns              = "${var.endpoint}"
    sqs              = "${var.endpoint}"
    ssm              = "${var.endpoint}"
    sts              = "${var.endpoint}"
  }
}

provider "template" {
  version = "~> 1.0"
}

locals {
  tags = {
    Project = "${var.name}"
    Managed = true
  }
}

module "network" {
  source = "./modules/network"
  name   = "${var.name}"
  zones  = ["us-east-1a", "us-east-1b"]
  tags   = "${local.tags}"
}

data "aws_region" "here" {
  current = true
}

data "aws_subnet_ids" "all" {
  vpc_id = "${module.network.vpc_id}"
}

output "database" {
  value = "${aws_db_instance.orders.id}/${aws_db_instance.orders.name}"
}

output "subnet_count" {
  value = "${length(data.aws_subnet_ids.all.ids)} in ${data.aws_region.here.name}"
}
