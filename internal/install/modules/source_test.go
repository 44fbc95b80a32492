package modules

import (
	"net/url"
	"testing"

	"github.com/tfhost/tfhost/addrs"
)

func TestSourcesAreSpelledInFull(t *testing.T) {
	for text, want := range map[string]string{
		"./a/../b/": "./b", `..\a`: "../a", "../": "../",
		"acme/net/aws//sub/":                          "registry.opentofu.org/acme/net/aws//sub",
		"registry.terraform.io/acme/net/aws":          "registry.terraform.io/acme/net/aws",
		"github.com/acme/net":                         "git::https://github.com/acme/net.git",
		"github.com/acme/net/sub?ref=feature/x":       "git::https://github.com/acme/net.git//sub?ref=feature/x",
		"github.com/acme/net.git//sub?ref=v1":         "git::https://github.com/acme/net.git//sub?ref=v1",
		"bitbucket.org/acme/net":                      "git::https://bitbucket.org/acme/net.git",
		"git@example.com:acme/net.git//sub?ref=v1":    "git::ssh://git@example.com/acme/net.git//sub?ref=v1",
		"https://example.com/a.zip//sub?archive=zip":  "https://example.com/a.zip//sub?archive=zip",
		"bucket.s3-eu-west-1.amazonaws.com/net.zip":   "s3::https://s3-eu-west-1.amazonaws.com/bucket/net.zip",
		"bucket.s3.eu-west-1.amazonaws.com/net.zip":   "s3::https://s3.eu-west-1.amazonaws.com/bucket/net.zip",
		"git::codecommit::eu-west-1://me@net//sub":    "git::codecommit::eu-west-1://me@net//sub",
		"s3::https://s3.amazonaws.com/bucket/net.zip": "s3::https://s3.amazonaws.com/bucket/net.zip",
		"modules/net": "", "github.com/acme": "", "https://example.com/a.zip//../x": "",
	} {
		source, err := ParseSource(text, addrs.OpenTofuRegistry)
		if (err != nil) != (want == "") || source.String() != want {
			t.Errorf("%s is %q, %v; want %q", text, source, err, want)
		}
	}
}

func TestRedact(t *testing.T) {
	for source, want := range map[string]string{
		"git::https://user:secret@example.com/a.git?ref=v1":     "git::https://redacted@example.com/a.git?ref=v1",
		"git::ssh://git@example.com/a.git?sshkey=secret&ref=v1": "git::ssh://git@example.com/a.git?ref=v1",
		"s3::https://example.com/a@b?aws_access_key_secret=x":   "s3::https://example.com/a@b",
	} {
		if got := Redact(source); got != want {
			t.Errorf("%s is shown as %s", source, got)
		}
	}
}

func TestS3Addresses(t *testing.T) {
	for text, want := range map[string]s3Address{
		"https://s3.amazonaws.com/b/k/m.zip":            {"b", "k/m.zip", "us-east-1", ""},
		"https://s3-eu-west-1.amazonaws.com/b/k":        {"b", "k", "eu-west-1", ""},
		"https://s3.eu-west-1.amazonaws.com/b/k":        {"b", "k", "eu-west-1", ""},
		"https://s3-a.b.s3.eu-west-1.amazonaws.com/k":   {"s3-a.b", "k", "eu-west-1", ""},
		"https://b.s3.amazonaws.com/k?region=eu-west-2": {"b", "k", "eu-west-2", ""},
		"s3://b/k":                  {"b", "k", "us-east-1", ""},
		"http://127.0.0.1:9000/b/k": {"b", "k", "us-east-1", "http://127.0.0.1:9000"},
	} {
		from, _ := url.Parse(text)
		if got, err := parseS3(from); err != nil || got != want {
			t.Errorf("%s is %+v, %v", text, got, err)
		}
	}
}
