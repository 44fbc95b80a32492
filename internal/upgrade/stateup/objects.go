package stateup

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/upgrade/changes"
	"github.com/tfhost/tfhost/statefile"
	"github.com/tfhost/tfhost/tfproto"
)

type typeKey struct {
	provider addrs.Provider
	mode     addrs.ResourceMode
	name     string
}

// resourceType is what is known about one type whose provider is at hand.
type resourceType struct {
	typeKey
	// schema is nil if the provider no longer has the type.
	schema *tfproto.Schema
	rules  []changes.Rule
	// acceptsFlatmap asks the provider, once.
	acceptsFlatmap func() (bool, error)
}

// resourceUpgrade is the work on the objects of one resource. Several run at once.
type resourceUpgrade struct {
	*resourceType
	Report
	upgrader *upgrader
	addr     addrs.AbsResource
	// results has the new objects, and nil for each one that is dropped.
	results map[statefile.ObjectKey]*statefile.Object
	// originals finds a value of the state by its SHA-1.
	originals func() map[string]string
}

// upgradeObjects shapes and repairs the objects of the providers that are at hand.
func (u *upgrader) upgradeObjects(ctx context.Context) error {
	work, err := u.prepare(ctx)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, r := range work {
		group.Go(func() error { return r.run(ctx) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, r := range work {
		u.report.merge(&r.Report)
		for key, object := range r.results {
			if object == nil {
				u.state.RemoveObject(r.addr.Instance(key.Instance), key.Deposed)
			} else {
				u.state.Resources[r.addr].Objects[key] = object
			}
		}
	}
	u.markCopies(work)
	return nil
}

func (u *upgrader) prepare(ctx context.Context) ([]*resourceUpgrade, error) {
	var work []*resourceUpgrade
	types := map[typeKey]*resourceType{}
	absent := map[addrs.Provider][]*statefile.Resource{}
	originals := sync.OnceValue(func() map[string]string { return pemByHash(u.state) })
	for addr, resource := range u.state.Resources {
		key := typeKey{resource.Provider.Provider, addr.Resource.Mode, addr.Resource.Type}
		if !u.atHand(key.provider) {
			absent[key.provider] = append(absent[key.provider], resource)
			continue
		}
		if types[key] == nil {
			var err error
			types[key], err = u.describe(ctx, key)
			if err != nil {
				return nil, err
			}
		}
		work = append(work, &resourceUpgrade{resourceType: types[key], upgrader: u, addr: addr, originals: originals})
	}
	for provider, resources := range absent {
		u.noteAbsent(provider, resources)
	}
	return work, nil
}

// atHand counts the built-in provider only together with another, so that an upgrade
// with no providers leaves every attribute as it was.
func (o Options) atHand(provider addrs.Provider) bool {
	_, found := o.Versions[provider]
	if !provider.IsBuiltin() {
		return found
	}
	for other := range o.Versions {
		if !other.IsBuiltin() {
			return true
		}
	}
	return false
}

func (o Options) describe(ctx context.Context, key typeKey) (*resourceType, error) {
	schema, diags := o.Providers.Schema(ctx, key.provider)
	if diags.HasErrors() {
		return nil, fmt.Errorf("get the schema of %s: %w", key.provider, diags)
	}
	t := &resourceType{typeKey: key, schema: schema.Resource(key.mode, key.name)}
	t.rules = o.Rules.Rules(key.provider, o.Versions[key.provider], key.mode, key.name)
	t.acceptsFlatmap = sync.OnceValues(func() (bool, error) {
		provider, diags := o.Providers.Unconfigured(ctx, key.provider)
		if diags.HasErrors() {
			return false, fmt.Errorf("start %s: %w", key.provider, diags)
		}
		// At the current version no migration runs. Some would need a configured provider, and its network.
		_, diags = provider.UpgradeState(ctx, key.name, tfproto.StoredValue{Version: t.schema.Version, Flat: map[string]string{"id": "probe"}})
		if diags.HasErrors() {
			// A refusal leaves the provider able to read JSON. Any other failure must not pass for one.
			if _, again := provider.UpgradeState(ctx, key.name,
				tfproto.StoredValue{Version: t.schema.Version, JSON: []byte("{}")}); again.HasErrors() {
				return false, fmt.Errorf("ask %s whether it reads flatmap: %w", key.provider, again)
			}
		}
		return !diags.HasErrors(), nil
	})
	return t, nil
}

func (u *upgrader) noteAbsent(provider addrs.Provider, resources []*statefile.Resource) {
	const finish = "To finish, run init or give -plugin-dir, and upgrade again"
	flat := 0
	for _, resource := range resources {
		for _, object := range resource.Objects {
			if object.Flat != nil {
				flat++
			}
		}
	}
	switch u.report.Flat += flat; {
	case provider.IsBuiltin():
	case flat > 0:
		u.report.Add(Todo, provider.String(),
			"is not at hand, so the attributes of %s stay flat. That is valid, but some providers refuse it. %s", count(flat, "object"), finish)
	case u.old:
		u.report.Add(Todo, provider.String(), "is not at hand, so its objects were not checked against its schema. %s", finish)
	}
}

func (r *resourceUpgrade) run(ctx context.Context) error {
	resource := r.upgrader.state.Resources[r.addr]
	r.results = map[statefile.ObjectKey]*statefile.Object{}
	for key, object := range resource.Objects {
		if err := ctx.Err(); err != nil {
			return err
		}
		name := statefile.Entry{Addr: r.addr.Instance(key.Instance), Deposed: key.Deposed}.String()
		next, err := r.object(name, object)
		if err != nil {
			return err
		}
		if next != object {
			r.results[key], r.Changed = next, true
		}
		if next != nil && next.Flat != nil {
			r.Flat++
		}
	}
	return nil
}

// object gives the upgraded object: the same one if there is nothing to do, or nil if it is dropped.
func (r *resourceUpgrade) object(name string, object *statefile.Object) (*statefile.Object, error) {
	switch {
	case r.schema == nil && r.mode == addrs.Data:
		r.Add(Dropped, name, "the whole object: %s no longer has this data source", r.provider.ForDisplay())
		return nil, nil
	case r.schema == nil:
		r.Add(Todo, name, "is of a type that %s does not have. Use a version that has it, or forget the object with \"state rm\"",
			r.provider.ForDisplay())
		return object, nil
	case object.SchemaVersion > r.schema.Version && r.mode == addrs.Managed:
		r.Add(Todo, name, "was written by a newer version of %s than the one at hand, and is left as it is", r.provider.ForDisplay())
		return object, nil
	case object.Flat == nil:
		return r.repair(name, object, false), nil
	}
	if object.SchemaVersion < r.schema.Version && r.mode == addrs.Managed {
		if accepts, err := r.acceptsFlatmap(); err != nil {
			return nil, err
		} else if accepts {
			r.Add(KeptFlat, name, "has schema version %d, not %d. The provider's own migrations need the flatmap, and the first plan runs them",
				object.SchemaVersion, r.schema.Version)
			return object, nil
		}
	}
	return r.shape(name, object)
}
