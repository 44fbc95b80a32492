package tfproto_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/rules"
	"github.com/tfhost/tfhost/internal/testkit/testenv"
	"github.com/tfhost/tfhost/internal/testkit/testprovider"
	"github.com/tfhost/tfhost/tfproto"
)

// command runs the test provider's binary under protocol "5" or "6".
func command(t *testing.T, protocol string, env ...string) tfproto.Command {
	path := filepath.Join(t.TempDir(), "terraform-provider-test_v"+protocol+".0.0")
	if err := os.Symlink(testenv.Build(t, testprovider.Main), path); err != nil {
		t.Fatal(err)
	}
	return tfproto.Command{Provider: testprovider.Address(), Path: path, Env: env}
}

// session is a configured provider, with short ways to call it.
type session struct {
	tfproto.Provider
	t      *testing.T
	schema *tfproto.ProviderSchema
}

func open(t *testing.T, provider tfproto.Provider, err error) session {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { provider.Close() })
	s := session{Provider: provider, t: t}
	s.schema, _ = provider.Schema(t.Context())
	s.ok(provider.ValidateProviderConfig(t.Context(), rules.EmptyValue(s.schema.Config.Block)))
	s.ok(provider.Configure(t.Context(), rules.EmptyValue(s.schema.Config.Block)))
	return s
}

func start(t *testing.T, c tfproto.Command) session {
	t.Helper()
	provider, err := tfproto.Start(t.Context(), c)
	return open(t, provider, err)
}

func (s session) ok(diags hcl.Diagnostics) {
	s.t.Helper()
	if len(diags) > 0 {
		s.t.Fatal(diags)
	}
}

// config gives a value with the string arguments named, each followed by its value.
func (s session) config(mode addrs.ResourceMode, typeName string, pairs ...string) cty.Value {
	members := rules.EmptyValue(s.schema.Resource(mode, typeName).Block).AsValueMap()
	for i := 0; i < len(pairs); i += 2 {
		members[pairs[i]] = cty.StringVal(pairs[i+1])
	}
	return cty.ObjectVal(members)
}

func (s session) create(typeName string, pairs ...string) (tfproto.ApplyResponse, hcl.Diagnostics) {
	config := s.config(addrs.Managed, typeName, pairs...)
	plan, diags := s.Plan(s.t.Context(), tfproto.PlanRequest{TypeName: typeName, Proposed: config, Config: config})
	if diags.HasErrors() {
		return tfproto.ApplyResponse{New: plan.Planned}, diags
	}
	return s.Apply(s.t.Context(), tfproto.ApplyRequest{TypeName: typeName, Config: config, Planned: plan.Planned})
}

func says(t *testing.T, err error, parts ...string) {
	t.Helper()
	if diags, ok := errors.AsType[hcl.Diagnostics](err); err == nil || ok && !diags.HasErrors() {
		t.Fatalf("no error, want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q is not in: %s", part, err)
		}
	}
}

// everyWay runs a test under both protocols, in a child process and in this one.
func everyWay(t *testing.T, test func(*testing.T, session)) {
	for _, protocol := range []string{"5", "6"} {
		t.Run("binary"+protocol, func(t *testing.T) { test(t, start(t, command(t, protocol))) })
	}
	t.Run("server5", func(t *testing.T) {
		provider, err := tfproto.Serve5(t.Context(), testprovider.Address(), testprovider.New5(testprovider.Options{}))
		test(t, open(t, provider, err))
	})
	t.Run("server6", func(t *testing.T) {
		provider, err := tfproto.Serve6(t.Context(), testprovider.Address(), testprovider.New6(testprovider.Options{}))
		test(t, open(t, provider, err))
	})
}

func TestSchemaArrivesWholeAndSurvivesSaving(t *testing.T) {
	everyWay(t, func(t *testing.T, s session) {
		saved, err := s.schema.MarshalBinary()
		var loaded tfproto.ProviderSchema
		if err := errors.Join(err, loaded.UnmarshalBinary(saved)); err != nil {
			t.Fatal(err)
		}
		got := map[string]*tfproto.Schema{}
		for _, name := range loaded.Types(addrs.Managed) {
			got[name] = loaded.Resource(addrs.Managed, name)
		}
		want := testprovider.ResourceSchemas(strings.HasSuffix(t.Name(), "6"))
		if diff := cmp.Diff(want, got, cmp.Comparer(cty.Type.Equals),
			cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(tfproto.Schema{})); diff != "" {
			t.Error(diff)
		}
		if again, _ := loaded.MarshalBinary(); !bytes.Equal(again, saved) || loaded.Meta == nil || !loaded.Capabilities.PlanDestroy {
			t.Errorf("the schema changed in saving")
		}
	})
}

// The provider fails any call that lacks the identity or the last private data.
func TestLifeOfAnObject(t *testing.T) {
	everyWay(t, func(t *testing.T, s session) {
		const typeName = "test_identity"
		ctx := t.Context()
		created, diags := s.create(typeName, "name", "a")
		s.ok(diags)
		read, diags := s.Read(ctx, tfproto.ReadRequest{TypeName: typeName, Prior: created.New})
		s.ok(diags)
		plan, diags := s.Plan(ctx, tfproto.PlanRequest{TypeName: typeName, Prior: read, Proposed: cty.NullVal(read.Value.Type())})
		s.ok(diags)
		deleted, diags := s.Apply(ctx, tfproto.ApplyRequest{TypeName: typeName, Prior: read.Value, Planned: plan.Planned})
		s.ok(diags)
		imported, diags := s.Import(ctx, tfproto.ImportRequest{TypeName: typeName, Identity: read.Identity})
		s.ok(diags)
		moved, diags := s.Move(ctx,
			tfproto.MoveRequest{SourceType: "test_object", TargetType: typeName, Source: tfproto.StoredValue{JSON: []byte(`{"name":"a"}`)}})
		s.ok(diags)
		if !deleted.New.Value.IsNull() || !imported[0].Identity.RawEquals(read.Identity) || !moved.Identity.RawEquals(read.Identity) {
			t.Errorf("deleted %#v\nimported %#v\nmoved %#v", deleted, imported, moved)
		}
	})
}

func TestUpgrade(t *testing.T) {
	everyWay(t, func(t *testing.T, s session) {
		stored := func(version uint64, text string) tfproto.StoredValue {
			return tfproto.StoredValue{Version: version, JSON: []byte(text)}
		}
		value, diags := s.UpgradeState(t.Context(), "test_blocks", stored(0,
			`{"old":{"a":[1]}, "n\u0061me":"a", "map":{"old":{"old":1,"key":"k"}}, `+
				`"rules":[{"port":12345678901234567890123,"old":null}], "older":2}`))
		s.ok(diags)
		if value.GetAttr("name").AsString() != "a" || value.GetAttr("map").Index(cty.StringVal("old")).GetAttr("key").AsString() != "k" ||
			!value.GetAttr("rules").Index(cty.Zero).GetAttr("port").RawEquals(cty.MustParseNumberVal("12345678901234567890123")) {
			t.Errorf("more than the strangers went: %#v", value)
		}
		value, diags = s.UpgradeState(t.Context(), "test_identity", stored(0, `{"title":"a"}`))
		s.ok(diags)
		for version, text := range []string{`{"title":"a"}`, `{"name":"a"}`} {
			identity, diags := s.UpgradeIdentity(t.Context(), "test_identity", stored(uint64(version), text))
			s.ok(diags)
			if !identity.GetAttr("name").RawEquals(value.GetAttr("name")) {
				t.Errorf("version %d: identity %#v, object %#v", version, identity, value)
			}
		}
		_, diags = s.UpgradeState(t.Context(), "test_identity", stored(2, `{}`))
		says(t, diags, "schema version 1", "version 2", "init -upgrade")
		_, diags = s.UpgradeIdentity(t.Context(), "test_identity", stored(2, `{}`))
		says(t, diags, "identity version 1")
		_, diags = s.UpgradeState(t.Context(), "test_object", stored(0, `{"name":`))
		says(t, diags)
	})
}

func TestWrongAnswersAreErrors(t *testing.T) {
	everyWay(t, func(t *testing.T, s session) {
		for breaks, want := range map[string]string{
			"plan-type": "does not fit", "apply-type": "does not fit", "plan-deferred": "deferred",
			"plan-write-only": "write-only attribute password", "apply-write-only": "write-only attribute password",
		} {
			applied, diags := s.create("test_broken", "breaks", breaks)
			says(t, diags[len(diags)-1:], "hashicorp/test", "test_broken", want)
			if strings.Contains(applied.New.Value.GoString()+diags.Error(), "leaked") || applied.InDoubt != (breaks == "apply-type") {
				t.Errorf("%s: %#v", breaks, applied)
			}
		}
		says(t, s.ValidateResourceConfig(t.Context(), addrs.Managed, "test_objekt", cty.EmptyObjectVal), `"test_object"?`)
		diags := s.ValidateResourceConfig(t.Context(), addrs.Managed, "test_object", s.config(addrs.Managed, "test_object", "name", "doubtful"))
		if at, _ := hcl.DiagnosticExtra[tfproto.AttributePath](diags[0]); diags.HasErrors() || !at.Path.Equals(cty.GetAttrPath("name")) {
			t.Errorf("the warning is %#v", diags[0])
		}
	})
}

func TestDataEphemeralAndFunctions(t *testing.T) {
	everyWay(t, func(t *testing.T, s session) {
		ctx, text := t.Context(), cty.StringVal
		config := s.config(addrs.Data, "test_echo")
		s.ok(s.ValidateResourceConfig(ctx, addrs.Data, "test_echo", config))
		echo, diags := s.ReadData(ctx, "test_echo", config, cty.ObjectVal(map[string]cty.Value{"module": text("m")}))
		s.ok(diags)

		config = s.config(addrs.Ephemeral, "test_token", "name", "a", "renew_after", "1h")
		s.ok(s.ValidateResourceConfig(ctx, addrs.Ephemeral, "test_token", config))
		token, lease, diags := s.OpenEphemeral(ctx, "test_token", config)
		s.ok(diags)
		renewed, diags := s.RenewEphemeral(ctx, "test_token", lease)
		s.ok(diags)
		s.ok(s.CloseEphemeral(ctx, "test_token", renewed))
		if !lease.RenewAt.After(time.Now()) || renewed.RenewAt.Before(lease.RenewAt) {
			t.Errorf("renew at %s, then %s", lease.RenewAt, renewed.RenewAt)
		}

		joined, err := s.CallFunction(ctx, "join", []cty.Value{text("+"), echo.GetAttr("meta"), token.GetAttr("value")})
		if err != nil || !joined.RawEquals(text("m+token-of-a")) {
			t.Errorf("join gave %#v, %v", joined, err)
		}
		_, err = s.CallFunction(ctx, "join", []cty.Value{text("+"), text("a"), text("")})
		if argument, ok := errors.AsType[function.ArgError](err); !ok || argument.Index != 2 {
			t.Errorf("the error is %#v", err)
		}
	})
}

func TestServerInProcessContainsPanicsAndLeavesNoGoroutine(t *testing.T) {
	before := runtime.NumGoroutine()
	hook, _ := testprovider.Faults("create:a=panic")
	provider, err := tfproto.Serve6(t.Context(), testprovider.Address(), testprovider.New6(testprovider.Options{Hook: hook}))
	s := open(t, provider, err)
	_, diags := s.create("test_object", "name", "a")
	says(t, diags, "injected panic")
	_, diags = s.create("test_object", "name", "b")
	s.ok(diags)
	s.Close()
	eventually(t, "the goroutines end", func() bool { return runtime.NumGoroutine() <= before })
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until " + what)
		}
	}
}
