package s3_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/testkit/storetest"
)

// recorder is an S3 and a DynamoDB with nothing in them, and an STS that agrees to all. It keeps every request as text.
type recorder struct {
	mu   sync.Mutex
	seen strings.Builder
}

func (rec *recorder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	rec.mu.Lock()
	fmt.Fprintf(&rec.seen, "%s %s %v %.300s\n", r.Method, r.URL.Path, r.Header, body)
	rec.mu.Unlock()
	if r.Header.Get("X-Amz-Target") != "" {
		fmt.Fprint(w, "{}")
		return
	}
	switch action, _, _ := strings.Cut(strings.TrimPrefix(string(body), "Action="), "&"); r.Method {
	case http.MethodPost:
		fmt.Fprintf(w, `<%[1]sResponse><%[1]sResult><Account>111111111111</Account><Credentials><AccessKeyId>%[1]s</AccessKeyId>
			<SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>
			</Credentials></%[1]sResult></%[1]sResponse>`, action)
	case http.MethodGet, http.MethodHead:
		http.Error(w, "<Error><Code>NoSuchKey</Code></Error>", http.StatusNotFound)
	}
}

func object(pairs ...string) cty.Value {
	values := arguments{}
	for i := 0; i < len(pairs); i += 2 {
		values[pairs[i]] = cty.StringVal(pairs[i+1])
	}
	return cty.ObjectVal(values)
}

func TestArgumentsReachTheRequests(t *testing.T) {
	const arn = "arn:aws:iam::111111111111:role/state"
	account := cty.SetVal([]cty.Value{cty.StringVal("111111111111")})
	for name, test := range map[string]struct {
		arguments arguments
		env       []string
		// want are in the requests, or in the error.
		want []string
	}{
		"the environment's keys": {want: []string{"Credential=test-access-key/", "X-Amz-Checksum-Sha256", "application/json"}},
		"the block's keys":       {arguments: object("access_key", "mine", "secret_key", "s").AsValueMap(), want: []string{"Credential=mine/"}},
		"the block's profile":    {arguments: object("profile", "work").AsValueMap(), want: []string{"Credential=from-profile/"}},
		"AWS_PROFILE":            {env: []string{"AWS_ACCESS_KEY_ID=", "AWS_PROFILE=work"}, want: []string{"Credential=from-profile/"}},
		"assume_role": {
			arguments: arguments{"assume_role": object("role_arn", arn, "external_id", "outside", "duration", "1h")},
			want:      []string{"ExternalId=outside", "DurationSeconds=3600", "Credential=AssumeRole/"},
		},
		"OpenTofu's top-level role": {
			arguments: arguments{
				"role_arn": cty.StringVal(arn), "external_id": cty.StringVal("outside"), "session_name": cty.StringVal("mine"),
				"assume_role_duration_seconds": cty.NumberIntVal(1000), "assume_role_tags": object("a", "b"),
			},
			want: []string{"ExternalId=outside", "DurationSeconds=1000", "RoleSessionName=mine", "Tags.member.1.Key=a", "Credential=AssumeRole/"},
		},
		"a role in both forms": {
			arguments: arguments{"external_id": cty.StringVal("outside"), "assume_role": object("role_arn", arn)},
			want:      []string{"external_id cannot be set beside assume_role"},
		},
		"FIPS and dual-stack beside an endpoint": {
			arguments: arguments{"use_fips_endpoint": cty.True, "assume_role": object("role_arn", arn), "dynamodb_table": cty.StringVal("t")},
			env:       []string{"AWS_USE_DUALSTACK_ENDPOINT=true"},
			want:      []string{"Credential=AssumeRole/", ".GetItem", "PUT"},
		},
		"a web identity": {
			arguments: arguments{"assume_role_with_web_identity": object("role_arn", arn, "web_identity_token", "jwt")},
			want:      []string{"WebIdentityToken=jwt", "Credential=AssumeRoleWithWebIdentity/"},
		},
		"KMS and an ACL": {
			arguments: arguments{"encrypt": cty.True, "kms_key_id": cty.StringVal("alias/k"), "acl": cty.StringVal("private")},
			want:      []string{"Encryption:[aws:kms]", "Key-Id:[alias/k]", "X-Amz-Acl:[private]"},
		},
		"a customer's key": {
			arguments: arguments{"encrypt": cty.True}, env: []string{"AWS_SSE_CUSTOMER_KEY=" + strings.Repeat("A", 43) + "="},
			want: []string{"Customer-Key-Md5:[cLyPS3KoaSFGi/joRB3OUQ==]"},
		},
		"an allowed account":  {arguments: arguments{"allowed_account_ids": account}, want: []string{"PUT"}},
		"a forbidden account": {arguments: arguments{"forbidden_account_ids": account}, want: []string{"rules out"}},
		"a bad key":           {arguments: object("key", "/state").AsValueMap(), want: []string{"key must not begin"}},
	} {
		t.Run(name, func(t *testing.T) {
			rec := &recorder{}
			server := httptest.NewServer(rec)
			defer server.Close()
			place := placeAt(t, server.Listener.Addr().String(), test.arguments)
			place.Env = place.Env.With(test.env...)
			shared := filepath.Join(place.Env.Home(), ".aws")
			storetest.Check(t, os.Mkdir(shared, 0o700))
			storetest.Check(t,
				os.WriteFile(filepath.Join(shared, "credentials"), []byte("[work]\naws_access_key_id=from-profile\naws_secret_access_key=s\n"), 0o600))
			_, err := place.Connect(t)
			if err == nil {
				store := place.Store(t)
				storetest.Expect(t, store, nil)
				storetest.Check(t, store.Write(t.Context(), storetest.State(1)))
			}
			for _, want := range test.want {
				if got := fmt.Sprint(err, "\n", rec.seen.String()); !strings.Contains(got, want) {
					t.Errorf("%q is not in:\n%s", want, got)
				}
			}
		})
	}
}

func TestStateAndLockHaveTheirOwnTags(t *testing.T) {
	rec := &recorder{}
	server := httptest.NewServer(rec)
	defer server.Close()
	place := placeAt(t, server.Listener.Addr().String(),
		arguments{"use_lockfile": cty.True, "state_tags": object("a b", "c&d", "z", "1"), "lock_tags": object("l", "2")})
	store := place.Store(t)
	storetest.Expect(t, store, nil)
	storetest.Check(t, store.Write(t.Context(), storetest.State(1)))
	storetest.Lock(t, store)
	for _, want := range []string{`PUT \S+ b/state .*Tagging:\[a\+b=c%26d&z=1\]`, `PUT \S+ b/state.tflock .*Tagging:\[l=2\]`} {
		if !regexp.MustCompile(want).MatchString(rec.seen.String()) {
			t.Errorf("%s is not in:\n%s", want, &rec.seen)
		}
	}
}

// narrowPolicy is a server that lets a role read one state, and nothing else.
func narrowPolicy(t *testing.T, more arguments) storetest.Place {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/state"):
			_, _ = w.Write(storetest.State(1))
		case r.Method == http.MethodPost:
			http.Error(w, `{"__type": "AccessDeniedException"}`, http.StatusBadRequest)
		default:
			http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
		}
	}))
	t.Cleanup(server.Close)
	return placeAt(t, server.Listener.Addr().String(), more)
}

func TestAStateIsReadWithoutAccessToItsDigest(t *testing.T) {
	storetest.Expect(t, narrowPolicy(t, arguments{"dynamodb_table": cty.StringVal("t")}).Store(t), storetest.State(1))
}

func TestARefusedListingGivesTheDefaultWorkspace(t *testing.T) {
	for _, test := range []struct {
		prefix  string
		dialect config.Dialect
		want    string
	}{{"env:", config.Terraform, "[default]"}, {"own", config.Terraform, "AccessDenied"}, {"own", config.OpenTofu, "[default]"}} {
		place := narrowPolicy(t, arguments{"workspace_key_prefix": cty.StringVal(test.prefix)})
		place.Dialect = test.dialect
		if got := fmt.Sprint(place.Open(t).Workspaces(t.Context())); !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}
