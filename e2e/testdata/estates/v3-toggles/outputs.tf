output "bastion" {
  value = "${element(concat(random_id.bastion.*.b64, list("")), 0)}"
}

output "vpn" {
  value = "${join("", random_id.vpn.*.hex)}"
}

output "gateway" {
  value = "${coalesce(join("", random_id.vpn.*.hex), var.pet_prefix)}"
}

output "first" {
  value = "${element(coalescelist(random_id.vpn.*.hex, random_id.bastion.*.hex), 0)}"
}

output "nats" {
  value = "${null_resource.nat.count}"
}

output "nat_zones" {
  value = ["${null_resource.nat.*.triggers.zone}", "local"]
}

output "enabled" {
  value = "${var.create_bastion}"
}

output "replicas" {
  value = "${var.replicas}"
}
