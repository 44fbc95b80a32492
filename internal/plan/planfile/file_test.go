package planfile

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/compat"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/glob"
	"github.com/tfhost/tfhost/internal/marks"
	"github.com/tfhost/tfhost/internal/plan"
	"github.com/tfhost/tfhost/statefile"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fullFile has something in every field.
func fullFile() *File {
	addr := must(addrs.ParseAbsResourceInstance(`module.m["a.b"].x_y.z[1]`))
	other := must(addrs.ParseAbsResourceInstance(`x_y.old`))
	provider := must(addrs.ParseAbsProviderConfig(`module.m.provider["example.com/a/x"].west`))
	before := cty.ObjectVal(map[string]cty.Value{
		"big":  cty.MustParseNumberVal("123456789012345678901234567890.125"),
		"any":  cty.NullVal(cty.DynamicPseudoType),
		"tags": cty.MapVal(map[string]cty.Value{"k": cty.StringVal("v").Mark(marks.Sensitive)}),
		"none": cty.ListValEmpty(cty.DynamicPseudoType),
	})
	after := cty.ObjectVal(map[string]cty.Value{
		"id":   cty.UnknownVal(cty.String).Refine().NotNull().StringPrefixFull("i-").NewValue(),
		"any":  cty.TupleVal([]cty.Value{cty.DynamicVal, cty.True.Mark(marks.Sensitive)}),
		"set":  cty.SetVal([]cty.Value{cty.NumberIntVal(1), cty.UnknownVal(cty.Number)}).Mark(marks.Sensitive),
		"list": cty.UnknownVal(cty.List(cty.Bool)).Refine().CollectionLengthLowerBound(2).NewValue(),
	})
	identity := cty.ObjectVal(map[string]cty.Value{"id": cty.StringVal("1")})
	path := cty.GetAttrPath("tags").IndexString("k").IndexInt(0)
	prior := statefile.New()
	prior.TerraformVersion, prior.Lineage, prior.Serial = compat.TerraformVersion, "l", 7
	prior.SetObject(addr, "", provider, &statefile.Object{Attributes: []byte(`{"id":"1"}`)})
	unchanged := &plan.Change{Addr: other, PrevAddr: other, Provider: provider, Before: before, After: before}

	return &File{
		Origin: Origin{
			Config: config.Snapshot{OpenTofu: true, Files: map[string][]byte{"main.tf": []byte("# empty\n")},
				Modules: map[string]config.SnapshotModule{"module.m": {Source: "./m", Location: config.Location{Dir: "m", Version: "1.0.0"}}}},
			Providers: map[string]Provider{"example.com/a/x": {"1.2.3", []string{"h1:x"}}},
			Workspace: "prod", Backend: []byte("{}"),
		},
		Plan: &plan.Plan{
			Mode: plan.Destroy, Timestamp: time.Unix(1700000000, 0).UTC(), Errored: true,
			Variables: map[string]cty.Value{"v": cty.StringVal("")}, EphemeralVariables: []string{"token"},
			Targets:  []addrs.Target{must(addrs.ParseTarget("module.m"))},
			Excludes: []addrs.Target{must(addrs.ParseTarget("x_y.old[0].deposed"))},
			Changes: []*plan.Change{{
				Addr: addr, PrevAddr: other, Deposed: "00000001", Provider: provider,
				Ops: []plan.Op{plan.Detach, plan.Create, plan.Forget}, Reason: plan.ReplaceByRequest,
				Before: before, After: after, BeforeIdentity: identity, AfterIdentity: cty.NullVal(identity.Type()),
				ReplacePaths: []cty.Path{path}, Private: []byte{0, 1}, Import: &plan.Import{ID: "1", Identity: identity},
				GeneratedConfig: "resource", Dependencies: []addrs.ConfigResource{other.Config()}, CreateBeforeDestroy: true,
				StoredDependencies: []addrs.ConfigResource{addr.Config()},
				Policies:           []string{"why"}, DeleteLast: true,
				DetachFrom: []addrs.AbsResourceInstance{other}, Detached: after, DetachedConfig: before,
			}, unchanged},
			Drift: []*plan.Change{unchanged},
			Outputs: []*plan.OutputChange{{
				Name: "o", Op: plan.Update, Before: identity, After: cty.DynamicVal, BeforeSensitive: true, AfterSensitive: true,
			}},
			Expansions: []plan.Expansion{
				{Module: addr.Module, Resource: addr.Resource, Keys: []addrs.InstanceKey{{}, addrs.IntKey(0), addrs.StringKey("")}},
				{Call: "m"},
			},
			NullOutputs: []plan.ModuleOutput{{Module: addr.Module, Name: "o"}},
			Checks: []statefile.CheckResult{{Kind: statefile.CheckBlock, Address: "check.c", Status: statefile.CheckFail,
				Objects: []statefile.CheckObject{{Address: "check.c", Status: statefile.CheckFail, Failures: []string{"no"}}}}},
			FunctionResults: map[string]string{"a": "b"},
			Lineage:         "l", Serial: 7, PriorState: prior,
		},
	}
}

// secretFile is fullFile with what only format 2 has.
func secretFile() *File {
	file := fullFile()
	file.Plan.Changes[0].Secrets = plan.Secrets{"1"}
	return file
}

// partialFile is secretFile with what only format 3 has.
func partialFile() *File {
	file := secretFile()
	file.Plan.Unread = []addrs.AbsResourceInstance{file.Plan.Changes[1].Addr}
	change := file.Plan.Changes[0]
	file.Plan.Invoke = must(addrs.ParseAction(`module.m["a.b"].action.x_y.z[0]`))
	trigger := plan.Trigger{Resource: change.Addr, Event: config.AfterUpdate, Block: 1, Index: 2}
	file.Plan.Invocations = []*plan.Invocation{
		{Action: file.Plan.Invoke, Provider: change.Provider, Config: change.After, Trigger: trigger},
		{Action: file.Plan.Invoke, Provider: change.Provider, Config: change.Before},
	}
	return file
}

// selectiveFile is partialFile with what only format 4 has.
func selectiveFile() *File {
	file := partialFile()
	p, change := file.Plan, file.Plan.Changes[1]
	p.TargetPatterns = []glob.Address{must(glob.Parse(`module.*["a*"]`))}
	p.ExcludePatterns = []glob.Address{must(glob.Parse("x_y.*"))}
	p.Matchless, p.Unverified = []addrs.ConfigResource{change.Addr.Config()}, []string{"x_y.*[a]"}
	p.Changes[0].Deposed, p.Changes[0].Ignored = "", []string{"tags"}
	p.Deferred = []plan.Deferral{{
		Block: change.Addr.Config(), Provider: change.Provider.Provider, Reason: plan.DeferredPrereq, WaitsFor: []string{"module.m"},
		OnlyDeletes: true, Replace: []addrs.AbsResourceInstance{change.Addr},
	}, {Block: addrs.ConfigResource{Module: p.Changes[0].Addr.Module.Module()}, Reason: plan.InstanceCountUnknown}}
	return file
}

// A field that is added to a plan must be added to the sample, and so to the format.
func TestSampleSetsEveryField(t *testing.T) {
	file := selectiveFile()
	p := file.Plan
	p.Changes[0].Deposed = "00000001"
	for _, sample := range []any{file.Origin, p.Deferred[0], *p, *p.Changes[0], *p.Changes[0].Import, *p.Outputs[0], *p.Invocations[0]} {
		for field, value := range reflect.ValueOf(sample).Fields() {
			if value.IsZero() {
				t.Errorf("%T.%s is not set", sample, field.Name)
			}
		}
	}
}

func difference(want, got *File) string {
	return cmp.Diff(want, got, cmpopts.EquateEmpty(),
		cmpopts.EquateComparable(addrs.ModuleInstance{}, addrs.Module{}, addrs.InstanceKey{}),
		cmp.Comparer(func(a, b cty.Value) bool { return a.RawEquals(b) }),
		cmp.Comparer(func(a, b glob.Address) bool { return a.String() == b.String() }),
		cmp.Comparer(func(a, b cty.Path) bool { return a.Equals(b) }),
		cmp.Comparer(func(a, b *statefile.State) bool { return a.SameContent(b) && a.Serial == b.Serial }))
}

func TestRoundTrip(t *testing.T) {
	for _, sample := range []func() *File{fullFile, secretFile, partialFile, selectiveFile} {
		if diff := difference(sample(), must(Decode(must(Encode(sample()))))); diff != "" {
			t.Error(diff)
		}
	}
}

// The file is fullFile as release 0.1.0 encoded it. It is never written again.
func TestFormat1IsRead(t *testing.T) {
	file, err := Decode(must(os.ReadFile("testdata/0.1.0.plan")))
	if err != nil {
		t.Fatal(err)
	}
	if diff := difference(fullFile(), file); diff != "" {
		t.Error(diff)
	}
}

func TestFormat1KeepsItsNumbers(t *testing.T) {
	ops := []plan.Op{plan.Create, plan.Read, plan.Update, plan.Delete, plan.Forget, plan.Detach}
	modes := []plan.Mode{plan.Normal, plan.Destroy, plan.RefreshOnly}
	if !slices.Equal(ops, []plan.Op{1, 2, 3, 4, 5, 6}) || !slices.Equal(modes, []plan.Mode{0, 1, 2}) {
		t.Errorf("saved plans would be misread: the operations are %d and the modes %d", ops, modes)
	}
}

func TestTheReleaseDoesNotMatter(t *testing.T) {
	good := must(Encode(fullFile()))
	other := seal(bytes.Replace(good[:len(good)-sha256.Size], []byte(compat.Version), []byte("9"+compat.Version[1:]), 1))
	if _, err := Decode(other); err != nil || bytes.Equal(other, good) {
		t.Errorf("a plan of another release gives %v", err)
	}
}

func TestEphemeralValueIsNotStored(t *testing.T) {
	file := fullFile()
	file.Plan.Variables["v"] = cty.TupleVal([]cty.Value{cty.StringVal("secret").Mark(marks.Ephemeral)})
	if data, err := Encode(file); err == nil || data != nil {
		t.Errorf("got %d bytes and error %v", len(data), err)
	}
}

func TestRefusals(t *testing.T) {
	good := must(Encode(fullFile()))
	replaced := func(from, to string) []byte {
		return seal(bytes.Replace(good[:len(good)-sha256.Size], []byte(from), []byte(to), 1))
	}
	for name, test := range map[string]struct {
		data []byte
		want error
	}{
		"empty":        {nil, ErrNotPlan},
		"state":        {[]byte(`{"version":4}`), ErrNotPlan},
		"zip":          {[]byte("PK\x03\x04..."), ErrForeign},
		"other format": {replaced("plan 1", "plan 99"), ErrVersion},
		"no format":    {replaced("plan 1", "plan 0"), ErrDamaged},
		"CRLF":         {bytes.ReplaceAll(good, []byte("\n"), []byte("\r\n")), ErrDamaged},
		"huge list":    {seal([]byte("tfhost plan 1\n\xdd\xff\xff\xff\xff")), ErrDamaged},
		"deep":         {seal(append([]byte("tfhost plan 1\n"), bytes.Repeat([]byte{0x91}, 1e6)...)), ErrDamaged},
	} {
		if _, err := Decode(test.data); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
	}
}

func TestAnyDamageIsNoticed(t *testing.T) {
	good := must(Encode(fullFile()))
	for i := range good {
		flipped := bytes.Clone(good)
		flipped[i] ^= 1
		for _, data := range [][]byte{good[:i], flipped} {
			if _, err := Decode(data); err == nil {
				t.Fatalf("damage at byte %d passed", i)
			}
		}
	}
}

// FuzzDecode gives each input a right checksum, to get past it.
func FuzzDecode(f *testing.F) {
	for _, file := range []*File{fullFile(), {Plan: &plan.Plan{}}} {
		data := must(Encode(file))
		f.Add(data[:len(data)-sha256.Size])
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		file, err := Decode(seal(bytes.Clone(content)))
		if err != nil {
			return
		}
		if again, err := Encode(file); err == nil {
			if _, err := Decode(again); err != nil {
				t.Errorf("what was read and written cannot be read: %v", err)
			}
		}
	})
}
