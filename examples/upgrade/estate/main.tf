terraform {
  required_providers {
    time = { source = "hashicorp/time" }
  }
}

# These three objects are in the old state, and stay as they are.
resource "time_static" "launch" {
  triggers = { release = "1.0" }
}

resource "time_offset" "review" {
  count        = 2
  base_rfc3339 = time_static.launch.rfc3339
  offset_years = count.index + 1
}

# This one is new.
resource "time_offset" "retirement" {
  base_rfc3339 = time_static.launch.rfc3339
  offset_years = 10
}

output "retirement" {
  value = time_offset.retirement.rfc3339
}
