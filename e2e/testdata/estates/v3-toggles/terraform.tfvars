# Staging
name  = "shop"
zones = ["eu-1a", "eu-1b", "eu-1c"]
count = 7

replicas {
  canary = 2
}
