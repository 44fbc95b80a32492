package cliconfig

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	svchost "github.com/hashicorp/terraform-svchost"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/environ"
)

func home(t *testing.T, files map[string]string) (string, environ.Env) {
	if runtime.GOOS == "windows" {
		t.Skip("the files have other names on Windows")
	}
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return dir, environ.Env{"HOME=" + dir}
}

func load(t *testing.T, env environ.Env, registry string) *Config {
	t.Helper()
	config, diags := Load(env, env.Home(), registry)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return config
}

func TestInstallationInEverySpelling(t *testing.T) {
	native := `plugin_cache_dir = "$HOME/cache"
disable_checkpoint = true
provider_installation {
  dev_overrides { "Acme/dev" = "build" }
  filesystem_mirror {
    path    = "mirror"
    include = ["example.com/*/*", "acme/thing"]
    exclude = ["example.com/secret/*"]
  }
  direct {}
}`
	for name, text := range map[string]string{
		"native":       native,
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(native, "\n", "\r\n"),
		"UTF-16":       "\xff\xfe" + strings.Join(strings.Split(native, ""), "\x00") + "\x00",
		"JSON": `{"plugin_cache_dir": "$HOME/cache", "provider_installation": {"dev_overrides": {"Acme/dev": "build"}, "filesystem_mirror":
			{"path": "mirror", "include": ["example.com/*/*", "acme/thing"], "exclude": ["example.com/secret/*"]}, "direct": {}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			dir, env := home(t, map[string]string{".terraformrc": text})
			config := load(t, env, addrs.TerraformRegistry)
			dev := addrs.Provider{Hostname: addrs.TerraformRegistry, Namespace: "acme", Type: "dev"}
			if config.PluginCacheDir != dir+"/cache" || config.DevOverrides[dev] != dir+"/build" ||
				len(config.Methods) != 2 || config.Methods[0].Location != dir+"/mirror" || config.Methods[1].Kind != Direct {
				t.Fatalf("got %+v", config)
			}
			for source, want := range map[string]bool{
				"example.com/a/b": true, "example.com/secret/b": false, "acme/thing": true, "acme/other": false,
			} {
				if provider, _ := addrs.ParseProvider(source); config.Methods[0].Serves(provider) != want {
					t.Errorf("the mirror serves %s: %v", source, !want)
				}
			}
		})
	}
}

func TestTokens(t *testing.T) {
	_, env := home(t, map[string]string{
		".terraformrc": `credentials "File.example" { token = "file" }
			credentials "my-env.example" { token = "overridden" }
			credentials_helper "vault" { args = ["first"] }`,
		".terraform.d/credentials.tfrc.json":               `{"credentials": {"login.example": {"token": "login"}}}`,
		".terraform.d/plugins/terraform-credentials-vault": "#!/bin/sh\necho \"{\\\"token\\\": \\\"$*\\\"}\"",
	})
	config := load(t, env.With("TF_TOKEN_my__env_example=env"), addrs.TerraformRegistry)
	for host, want := range map[svchost.Hostname]string{
		"file.example": "file", "my-env.example": "env", "login.example": "login", "other.example": "first get other.example",
	} {
		if got, err := config.Token(t.Context(), host); err != nil || got != want {
			t.Errorf("%s has the token %q, %v; want %q", host, got, err, want)
		}
	}
}

func TestWhichFileIsRead(t *testing.T) {
	dir, env := home(t, map[string]string{
		".terraformrc": `plugin_cache_dir = "terraform"`, ".tofurc": `plugin_cache_dir = "tofu"`, "named": `plugin_cache_dir = "named"`,
	})
	for want, config := range map[string]*Config{
		"terraform": load(t, env, addrs.TerraformRegistry),
		"tofu":      load(t, env, addrs.OpenTofuRegistry),
		"named":     load(t, env.With("TF_CLI_CONFIG_FILE=named"), addrs.TerraformRegistry),
		"variable":  load(t, env.With("TF_PLUGIN_CACHE_DIR=variable"), addrs.TerraformRegistry),
	} {
		if config.PluginCacheDir != filepath.Join(dir, want) {
			t.Errorf("the cache is %s, want %s", config.PluginCacheDir, want)
		}
	}
	if config := load(t, env.With("TF_CLI_CONFIG_FILE=gone"),
		addrs.TerraformRegistry); config.MissingFile == "" || config.PluginCacheDir != "" {
		t.Errorf("with a missing file: %+v", config)
	}
}

func TestBadFilesAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		`provider_installation {`:                                       "expected",
		`provider_installation { mirror {} }`:                           "no installation method",
		`provider_installation { filesystem_mirror {} }`:                "needs a path",
		`provider_installation { direct { include = ["*/acme/x"] } }`:   "not a pattern",
		`provider_installation = "direct"`:                              "must be a block",
		`credentials "example.com" { token = 12345 }`:                   "must be a string",
		`credentials "example.com" { token = 99999999999999999999999 }`: "malformed",
	} {
		dir, env := home(t, map[string]string{".terraformrc": text})
		if _, diags := Load(env, dir, addrs.TerraformRegistry); !diags.HasErrors() ||
			!strings.Contains(diags.Error(), want) || !strings.Contains(diags.Error(), ".terraformrc") {
			t.Errorf("%s: got %v, want an error with %q", text, diags, want)
		}
	}
}

func TestAHelperMayLeaveAProcessRunning(t *testing.T) {
	_, env := home(t, map[string]string{
		".terraformrc": `credentials_helper "agent" {}`,
		// The agent lasts as long as the test's directory.
		".terraform.d/plugins/terraform-credentials-agent": `#!/bin/sh
while [ -e "$0" ]; do sleep 1; done &
echo '{"token": "given"}'`,
	})
	config := load(t, env.With("PATH="+os.Getenv("PATH")), addrs.TerraformRegistry)
	if token, err := config.Token(t.Context(), "example.com"); token != "given" || err != nil {
		t.Errorf("got %q, %v", token, err)
	}
}

func TestAHelperIsNeverTakenFromTheWorkingDirectory(t *testing.T) {
	dir, _ := home(t, map[string]string{
		"cli.tfrc":                            `credentials_helper "stray" {}`,
		"plugins/terraform-credentials-stray": "#!/bin/sh\necho {}",
	})
	config, diags := Load(environ.Env{"TF_CLI_CONFIG_FILE=cli.tfrc"}, dir, addrs.TerraformRegistry)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	if _, err := config.Token(t.Context(), "example.com"); err == nil || !strings.Contains(err.Error(), "no home directory") {
		t.Errorf("got %v", err)
	}
}
