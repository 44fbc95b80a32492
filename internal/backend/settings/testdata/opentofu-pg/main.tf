terraform {
  backend "pg" {
    conn_str   = "postgres://postgres@127.0.0.1:25830/postgres?sslmode=disable"
    table_name = "own"
  }
}
