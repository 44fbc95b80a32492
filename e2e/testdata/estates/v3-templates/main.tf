variable "ports" {
  default = [80, 443]
}

variable "limits" {
  default = {
    cpu    = 2
    memory = 512
    swap   = false
  }
}

variable "motd" {
  default = <<EOF
100%{ uptime, $${literal} and $$5
EOF
}

variable "debug" {
  default = false
}

resource "random_pet" "host" {
  count = 2
}

data "template_file" "user_data" {
  count    = "${random_pet.host.count}"
  template = "${file("${path.module}/templates/user-data.sh.tpl")}"

  vars {
    index    = "${count.index}"
    hostname = "${random_pet.host.*.id[count.index]}"
    ports    = "${join(",", var.ports)}"
    memory   = "${var.limits["memory"]}"
    debug    = "${var.debug}"
  }
}

data "template_file" "inline" {
  template = <<-EOT
    [service]
    workers = $${cpus * 3 / 4}
    role    = $${cpus == 2 ? "small" : "large"}
    EOT

  vars = {
    cpus = "${var.limits["cpu"]}"
  }
}

resource "local_file" "user_data" {
  count    = 2
  filename = "out/user-data-${count.index}.sh"
  content  = "${element(data.template_file.user_data.*.rendered, count.index)}"
}

resource "local_file" "policy" {
  filename = "out/policy.json"

  content = <<POLICY
{
  "Ports": ${jsonencode(var.ports)},
  "Limits": ${jsonencode(var.limits)},
  "Debug": ${var.debug},
  "Home": "$${aws:username}",
  "Price": "$$${var.limits["cpu"]}",
  "Hosts": [${join(", ", formatlist("\"%s\"", random_pet.host.*.id))}]
}
  POLICY
}

resource "null_resource" "texts" {
  triggers {
    motd    = "${var.motd}"
    service = "${data.template_file.inline.rendered}"
    digest  = "${md5(file("templates/user-data.sh.tpl"))}"
    escapes = "tab\there \"quoted\" back\\slash \u00e9 ${replace("a.b", "/\\./", "-")}"
    swapped = "${replace("web-01", "/(\\w+)-(\\d+)/", "$2-$1")}"

    deeper = <<-EOF
        four more
      two more
    EOF

    ragged = <<-EOF
      first

      after a blank line
      EOF

    tabs = <<-EOF
		${upper("one")}
			two
		EOF
  }
}

output "script" {
  value = "${data.template_file.user_data.0.rendered}"
}

output "documents" {
  value = [
    <<EOF
first
EOF
    ,
    "${trimspace(var.motd)}",
  ]
}
