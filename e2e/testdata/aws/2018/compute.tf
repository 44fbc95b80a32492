data "aws_ami" "base" {
  most_recent = true
  owners      = ["self"]
}

resource "aws_key_pair" "deploy" {
  key_name   = "deploy"
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f deploy"
}

resource "aws_security_group" "web" {
  name        = "${var.name}-web"
  description = "Web servers"
  vpc_id      = "${module.network.vpc_id}"
}

resource "aws_security_group_rule" "inside" {
  security_group_id = "${aws_security_group.web.id}"
  type              = "ingress"
  protocol          = "tcp"
  from_port         = 8080
  to_port           = 8080
  self              = true
  ipv6_cidr_blocks  = ["${var.admin_blocks}"]
}

data "template_file" "boot" {
  template = "${file("${path.module}/templates/boot.sh")}"

  vars {
    queue   = "${aws_sqs_queue.jobs.name}"
    workers = 5
  }
}

resource "aws_instance" "nat" {
  ami           = "${data.aws_ami.base.id}"
  instance_type = "t2.micro"
  subnet_id     = "${module.network.subnet_ids[0]}"
  key_name      = "${aws_key_pair.deploy.key_name}"
  user_data     = "${data.template_file.boot.rendered}"
  monitoring    = "${var.detailed_monitoring}"
  tags          = "${local.tags}"
}

resource "aws_ebs_volume" "data" {
  availability_zone = "us-east-1a"
  size              = "${25 / 2}"
}

resource "aws_route_table" "private" {
  vpc_id = "${module.network.vpc_id}"
}

resource "aws_route" "out" {
  route_table_id         = "${aws_route_table.private.id}"
  destination_cidr_block = "0.0.0.0/0"
  network_interface_id   = "${aws_instance.nat.network_interface_id}"
}

resource "aws_launch_configuration" "web" {
  name_prefix          = "${var.name}-"
  image_id             = "${data.aws_ami.base.id}"
  instance_type        = "t2.micro"
  iam_instance_profile = "${aws_iam_instance_profile.web.name}"
  security_groups      = ["${aws_security_group.web.id}"]
  user_data            = "${data.template_file.boot.rendered}"

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_launch_template" "batch" {
  name          = "${var.name}-batch"
  image_id      = "${data.aws_ami.base.id}"
  ebs_optimized = true
}

resource "aws_autoscaling_group" "web" {
  name                      = "${var.name}-web"
  min_size                  = 0
  max_size                  = 2
  launch_configuration      = "${aws_launch_configuration.web.name}"
  vpc_zone_identifier       = ["${module.network.subnet_ids}"]
  wait_for_capacity_timeout = "0"

  tags = [
    {
      key                 = "Name"
      value               = "${var.name}-web"
      propagate_at_launch = true
    },
  ]
}

resource "aws_alb_target_group" "web" {
  name     = "${var.name}"
  port     = 8080
  protocol = "HTTP"
  vpc_id   = "${module.network.vpc_id}"
}

resource "aws_ecr_repository" "web" {
  name = "${var.name}"
}

resource "aws_ecs_cluster" "this" {
  name = "${var.name}"
}
