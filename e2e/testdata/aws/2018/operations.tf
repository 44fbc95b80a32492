data "aws_iam_policy_document" "assume" {
  statement {
    actions = ["sts:AssumeRole"]

    principals {
      type        = "Service"
      identifiers = ["ec2.amazonaws.com"]
    }
  }
}

resource "aws_iam_role" "web" {
  name               = "${var.name}-web"
  assume_role_policy = "${data.aws_iam_policy_document.assume.json}"
}

resource "aws_iam_policy" "assets" {
  name = "${var.name}-assets"

  policy = <<EOF
{
  "Version": "2012-10-17",
  "Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "${aws_s3_bucket.assets.arn}/*"}]
}
EOF
}

resource "aws_iam_role_policy_attachment" "assets" {
  role       = "${aws_iam_role.web.name}"
  policy_arn = "${aws_iam_policy.assets.arn}"
}

resource "aws_iam_instance_profile" "web" {
  name  = "${var.name}-web"
  roles = ["${aws_iam_role.web.name}"]
}

resource "aws_iam_user" "deploy" {
  name = "deploy"
}

resource "aws_iam_group" "operators" {
  name = "operators"
}

resource "aws_route53_zone" "private" {
  name   = "${var.name}.internal"
  vpc_id = "${module.network.vpc_id}"
}

resource "aws_route53_record" "database" {
  zone_id = "${aws_route53_zone.private.zone_id}"
  name    = "db.${var.name}.internal"
  type    = "CNAME"
  ttl     = "300"
  records = ["${aws_db_instance.orders.address}"]
}

resource "aws_cloudwatch_log_group" "flows" {
  name              = "${var.name}-flows"
  retention_in_days = 7
}

resource "aws_flow_log" "all" {
  log_group_name = "${aws_cloudwatch_log_group.flows.name}"
  iam_role_arn   = "${aws_iam_role.web.arn}"
  vpc_id         = "${module.network.vpc_id}"
  traffic_type   = "ALL"
}

resource "aws_cloudwatch_event_rule" "nightly" {
  name                = "nightly"
  schedule_expression = "rate(1 day)"
}
