terraform {
  backend "gcs" {
    bucket = "states"
    prefix = "/a//b/"
    storage_custom_endpoint = "http://127.0.0.1:8080/storage/v1/"
    impersonate_service_account_delegates = []
  }
}
