terraform {
  backend "s3" {
    region                   = "us-east-1"
    endpoints                = { s3 = "http://127.0.0.1:18741", sts = "http://127.0.0.1:18741", iam = "http://127.0.0.1:18741", dynamodb = "http://127.0.0.1:18741" }
    use_path_style           = true
    skip_metadata_api_check  = true
    max_retries              = 2
    allowed_account_ids      = ["222222222222", "111111111111"]
    shared_config_files      = ["b", "a"]
    shared_credentials_files = ["d", "c"]
    assume_role = {
      role_arn            = "arn:aws:iam::111111111111:role/state"
      policy_arns         = ["arn:aws:iam::111111111111:policy/b", "arn:aws:iam::111111111111:policy/a"]
      tags                = { b = "1", a = "2" }
      transitive_tag_keys = ["b", "a"]
    }
    assume_role_with_web_identity = {
      role_arn           = "arn:aws:iam::111111111111:role/web"
      web_identity_token = "token"
    }
  }
}
