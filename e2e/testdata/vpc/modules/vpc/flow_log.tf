data "aws_region" "current" {}

data "aws_partition" "current" {}

locals {
  log        = var.create && var.enable_flow_log
  log_format = length(var.flow_log_fields) == 0 ? null : join(" ", formatlist("$${%s}", var.flow_log_fields))
}

resource "aws_cloudwatch_log_group" "flow" {
  count = local.log ? 1 : 0

  name              = "/vpc/${local.vpc_id}"
  retention_in_days = var.flow_log_retention
}

data "aws_iam_policy_document" "assume" {
  count = local.log ? 1 : 0

  statement {
    actions = ["sts:AssumeRole"]
    principals {
      type        = "Service"
      identifiers = ["vpc-flow-logs.${data.aws_partition.current.dns_suffix}"]
    }
    dynamic "condition" {
      for_each = { "aws:RequestedRegion" = [data.aws_region.current.region] }
      content {
        test     = "StringEquals"
        variable = condition.key
        values   = condition.value
      }
    }
  }
}

data "aws_iam_policy_document" "write" {
  count = local.log ? 1 : 0

  statement {
    actions   = [for verb in ["CreateLogStream", "PutLogEvents"] : "logs:${verb}"]
    resources = [for group in aws_cloudwatch_log_group.flow : "${group.arn}:*"]
  }
}

resource "aws_iam_role" "flow" {
  count = local.log ? 1 : 0

  name_prefix        = substr("${var.name}-flow-log-", 0, 32)
  assume_role_policy = data.aws_iam_policy_document.assume[0].json
}

resource "aws_iam_role_policy" "flow" {
  count = local.log ? 1 : 0

  role   = aws_iam_role.flow[0].id
  policy = data.aws_iam_policy_document.write[0].json
}

resource "aws_flow_log" "this" {
  for_each = toset(compact([local.log ? "cloud-watch-logs" : "", local.log && var.flow_log_archive != null ? "s3" : ""]))

  vpc_id               = local.vpc_id
  traffic_type         = upper(var.flow_log_traffic_type)
  log_format           = local.log_format
  log_destination_type = each.key
  log_destination      = each.key == "s3" ? var.flow_log_archive.bucket_arn : aws_cloudwatch_log_group.flow[0].arn
  iam_role_arn         = each.key == "s3" ? null : aws_iam_role.flow[0].arn
  tags                 = merge(var.tags, var.flow_log_tags)

  dynamic "destination_options" {
    for_each = each.key == "s3" ? [var.flow_log_archive] : []
    content {
      file_format        = destination_options.value.format
      per_hour_partition = destination_options.value.hourly
    }
  }
}
