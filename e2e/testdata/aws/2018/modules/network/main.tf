variable "name" {}

variable "zones" {
  type = "list"
}

variable "tags" {
  default = {}
}

variable "classiclink" {
  default = false
}

resource "aws_vpc" "this" {
  cidr_block           = "10.0.0.0/16"
  enable_dns_hostnames = true
  enable_classiclink   = "${var.classiclink}"
  tags                 = "${merge(var.tags, map("Name", var.name))}"
}

resource "aws_subnet" "public" {
  count                   = "${length(var.zones)}"
  vpc_id                  = "${aws_vpc.this.id}"
  cidr_block              = "${cidrsubnet(aws_vpc.this.cidr_block, 8, count.index)}"
  availability_zone       = "${element(var.zones, count.index)}"
  map_public_ip_on_launch = true

  tags {
    Name = "${format("%s-%02d", var.name, count.index + 1)}"
  }
}

resource "aws_internet_gateway" "this" {
  vpc_id = "${aws_vpc.this.id}"
}

resource "aws_route_table" "public" {
  vpc_id = "${aws_vpc.this.id}"

  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = "${aws_internet_gateway.this.id}"
  }
}

resource "aws_route_table_association" "public" {
  count          = "${length(var.zones)}"
  subnet_id      = "${element(aws_subnet.public.*.id, count.index)}"
  route_table_id = "${aws_route_table.public.id}"
}

resource "aws_eip" "nat" {
  vpc = true
}

resource "aws_vpc_dhcp_options" "this" {
  domain_name         = "${var.name}.internal"
  domain_name_servers = ["AmazonProvidedDNS"]
}

resource "aws_vpc_dhcp_options_association" "this" {
  vpc_id          = "${aws_vpc.this.id}"
  dhcp_options_id = "${aws_vpc_dhcp_options.this.id}"
}

output "vpc_id" {
  value = "${element(aws_subnet.public.*.vpc_id, 0)}"
}

output "subnet_ids" {
  value = ["${aws_subnet.public.*.id}"]
}
