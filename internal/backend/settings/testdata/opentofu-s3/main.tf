terraform {
  backend "s3" {
    bucket                      = "b"
    key                         = "k"
    region                      = "us-east-1"
    use_path_style              = true
    max_retries                 = 1
    skip_credentials_validation = true
    skip_requesting_account_id  = true
    skip_metadata_api_check     = true
    endpoints                   = { s3 = "http://127.0.0.1:25820", sts = "http://127.0.0.1:25820" }
    assume_role                 = { role_arn = "arn:aws:iam::111111111111:role/state" }
    state_tags                  = { a = "1" }
  }
}
