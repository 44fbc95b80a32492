//go:build linux

package main

import (
	"fmt"
	"strings"
)

// mockedSuite is a module of 20 AWS resources, with a test file of mocked runs of which every fourth applies. Its objects are the runs.
func mockedSuite(scale float64) estate {
	runs := scaled(20, scale)
	var tests strings.Builder
	tests.WriteString(`
mock_provider "aws" {
  mock_resource "aws_kms_key" {
    defaults = { arn = "arn:aws:kms:us-east-1:123456789012:key/mocked" }
  }
}
`)
	for i := range runs {
		command := "plan"
		if i%4 == 3 {
			command = "apply"
		}
		fmt.Fprintf(&tests, `
run "case_%[1]d" {
  command = %[2]s
  variables {
    name = "app-%[1]d"
    cidr = "10.%[3]d.0.0/16"
  }
  assert {
    condition     = aws_subnet.private.cidr_block == "10.%[3]d.1.0/24" && aws_s3_bucket.data.bucket == "app-%[1]d-data"
    error_message = "The variables did not reach the resources."
  }
}
`, i, command, i%256)
	}
	e := configuration(runs, mockedModule)
	e.files["tests/main.tftest.hcl"] = tests.String()
	return e
}

const mockedModule = `
variable "name" { type = string }
variable "cidr" { type = string }
locals { tags = { Name = var.name } }

resource "aws_vpc" "main" {
  cidr_block = var.cidr
  tags       = local.tags
}
resource "aws_subnet" "public" {
  vpc_id     = aws_vpc.main.id
  cidr_block = cidrsubnet(var.cidr, 8, 0)
}
resource "aws_subnet" "private" {
  vpc_id     = aws_vpc.main.id
  cidr_block = cidrsubnet(var.cidr, 8, 1)
}
resource "aws_internet_gateway" "main" { vpc_id = aws_vpc.main.id }
resource "aws_eip" "nat" { domain = "vpc" }
resource "aws_nat_gateway" "main" {
  allocation_id = aws_eip.nat.id
  subnet_id     = aws_subnet.public.id
}
resource "aws_route_table" "public" { vpc_id = aws_vpc.main.id }
resource "aws_route" "internet" {
  route_table_id         = aws_route_table.public.id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.main.id
}
resource "aws_route_table_association" "public" {
  subnet_id      = aws_subnet.public.id
  route_table_id = aws_route_table.public.id
}
resource "aws_security_group" "app" {
  name   = var.name
  vpc_id = aws_vpc.main.id
}
resource "aws_vpc_security_group_ingress_rule" "https" {
  security_group_id = aws_security_group.app.id
  cidr_ipv4         = var.cidr
  ip_protocol       = "tcp"
  from_port         = 443
  to_port           = 443
}
resource "aws_instance" "app" {
  ami                    = "ami-12345678"
  instance_type          = "t3.micro"
  subnet_id              = aws_subnet.private.id
  vpc_security_group_ids = [aws_security_group.app.id]
  iam_instance_profile   = aws_iam_instance_profile.app.name
  tags                   = local.tags
}
resource "aws_iam_role" "app" {
  name = var.name
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}
resource "aws_iam_instance_profile" "app" {
  name = var.name
  role = aws_iam_role.app.name
}
resource "aws_kms_key" "main" { description = var.name }
resource "aws_s3_bucket" "data" {
  bucket = "${var.name}-data"
  tags   = local.tags
}
resource "aws_s3_bucket_versioning" "data" {
  bucket = aws_s3_bucket.data.id
  versioning_configuration { status = "Enabled" }
}
resource "aws_sqs_queue" "jobs" { name = "${var.name}-jobs" }
resource "aws_sns_topic" "events" { name = "${var.name}-events" }
resource "aws_cloudwatch_log_group" "app" {
  name       = "/app/${var.name}"
  kms_key_id = aws_kms_key.main.arn
}
`
