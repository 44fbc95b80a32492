output "vpc_id" {
  value = try(aws_vpc.this[0].id, null)
}

output "cidr" {
  value = try(aws_vpc.this[0].cidr_block, null)
}

output "subnet_ranges" {
  value = { for subnet in concat(aws_subnet.public, aws_subnet.private) : subnet.availability_zone => subnet.cidr_block... }
}

output "private_ranges" {
  value = compact(aws_subnet.private[*].cidr_block)
}

output "nat_addresses" {
  value = aws_eip.nat[*].public_ip
}

output "endpoints" {
  value = aws_vpc_endpoint.this
}

output "customer_gateway_ids" {
  value = [for gateway in aws_customer_gateway.this : gateway.id]
}
