// Package planfile reads and writes saved plans.
//
// A file is the line "tfhost plan VERSION", a MessagePack document, and the SHA-256 of both.
//
// Every later release reads every format. The document has its fields by position, those of Origin, config.Snapshot and
// statefile.CheckResult too. So a new field makes a new format, with a copy of the old records to read the old one by.
package planfile

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/compat"
	"github.com/tfhost/tfhost/internal/config"
	"github.com/tfhost/tfhost/internal/plan"
)

const (
	magic         = "tfhost plan "
	formatVersion = 4
	zipMagic      = "PK\x03\x04"

	// MaxSize is the size of the largest file that is read or written.
	MaxSize = 1 << 30
)

// The ways in which a file is not a plan that this release can use.
var (
	ErrNotPlan  = errors.New("it is not a saved plan")
	ErrForeign  = errors.New("it is a plan of Terraform or OpenTofu, whose format is private to the release that wrote it")
	ErrVersion  = errors.New("it was made by a later release of tfhost")
	ErrDamaged  = errors.New("it is damaged")
	ErrTooLarge = errors.New("it is larger than the limit of 1 GiB")
)

// File is a plan with all that it was made from.
type File struct {
	Plan *plan.Plan
	Origin
}

// Origin is what a plan was made from. Showing and applying it use this, not the working directory.
type Origin struct {
	Config config.Snapshot
	// Providers are the lock file's entries, by the providers' addresses.
	Providers map[string]Provider
	Workspace string
	// Backend is the backend's settings, in a form of the backend's own.
	Backend []byte
}

// Provider is the package that a provider was locked to.
type Provider struct {
	Version string
	Hashes  []string
}

// SamePackage reports whether two entries of one version may be for the same build.
// Hashes for further platforms may have been added to either.
func (p Provider) SamePackage(o Provider) bool {
	return len(p.Hashes) == 0 || slices.ContainsFunc(p.Hashes, func(hash string) bool { return slices.Contains(o.Hashes, hash) })
}

// document is the MessagePack part of a file.
type document struct {
	// Release says who wrote the file. Only the format decides who can read it.
	Release string
	Origin  Origin
	// Types are the types of the plan's values as JSON, each once.
	Types [][]byte
	Plan  planRecord
}

// secretDocument is the MessagePack part of format 2. Only a plan that has secrets is written in it, so
// that a release that would show them refuses the file.
type secretDocument struct {
	Document document
	// Secrets are those of the changes, by their addresses.
	Secrets map[string]plan.Secrets
}

// partialDocument is the MessagePack part of format 3, for a plan that has left objects unread or has actions.
// An earlier release would not say the one, nor run the other.
type partialDocument struct {
	Document secretDocument
	Unread   []string
	Actions  *actionsRecord
}

// selectiveDocument is the MessagePack part of format 4, for a plan that has patterns, deferrals or what policies ignore.
type selectiveDocument struct {
	Document  partialDocument
	Selective selectiveRecord
}

func secretsOf(p *plan.Plan) map[string]plan.Secrets {
	secrets := map[string]plan.Secrets{}
	for _, change := range slices.Concat(p.Changes, p.Drift) {
		if len(change.Secrets) > 0 {
			secrets[change.Addr.String()] = change.Secrets
		}
	}
	return secrets
}

// hasProviderKeys tells a plan that 0.1.0 would call damaged, unless its format says that it is of a later release.
func hasProviderKeys(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Changes, func(c *plan.Change) bool { return c.Provider.Key.Kind() != addrs.KindNone })
}

// Encode gives the bytes of a file. It fails on a value that must not be stored.
func Encode(file *File) ([]byte, error) {
	var e encoder
	doc := document{Release: compat.Version, Origin: file.Origin, Plan: e.plan(file.Plan)}
	actions := e.actions(file.Plan)
	if e.err != nil {
		return nil, e.err
	}
	doc.Types = e.types.encoded

	version, body := 1, any(&doc)
	partial := partialDocument{secretDocument{doc, secretsOf(file.Plan)}, mapped(file.Plan.Unread, addrs.AbsResourceInstance.String), actions}
	switch selective := encodeSelective(file.Plan); {
	case !selective.isEmpty():
		version, body = 4, &selectiveDocument{partial, selective}
	case len(file.Plan.Unread) > 0 || actions != nil || hasProviderKeys(file.Plan):
		version, body = 3, &partial
	case len(partial.Document.Secrets) > 0:
		version, body = 2, &partial.Document
	}
	out := bytes.NewBufferString(magic + strconv.Itoa(version) + "\n")
	packer := msgpack.NewEncoder(out)
	packer.SetSortMapKeys(true)
	packer.UseArrayEncodedStructs(true)
	packer.UseCompactInts(true)
	if err := packer.Encode(body); err != nil {
		return nil, err
	}
	if out.Len()+sha256.Size > MaxSize {
		return nil, ErrTooLarge
	}
	return seal(out.Bytes()), nil
}

func seal(content []byte) []byte {
	sum := sha256.Sum256(content)
	return append(content, sum[:]...)
}

// IsPlan reports whether a file that starts with these bytes is meant as a plan, ours or a peer's.
func IsPlan(start []byte) bool {
	return bytes.HasPrefix(start, []byte(magic)) || bytes.HasPrefix(start, []byte(zipMagic))
}

// Decode reads a file. Its errors wrap one of this package's.
func Decode(data []byte) (*File, error) {
	version, body, err := unseal(data)
	if err != nil {
		return nil, err
	}
	var selective selectiveDocument
	partial := &selective.Document
	whole := &partial.Document
	doc := &whole.Document
	err = guarded(body, func() error {
		switch version {
		case 1:
			return msgpack.Unmarshal(body, doc)
		case 2:
			return msgpack.Unmarshal(body, whole)
		case 3:
			return msgpack.Unmarshal(body, partial)
		default:
			return msgpack.Unmarshal(body, &selective)
		}
	})
	d := decoder{err: err}
	d.readTypes(doc.Types)
	file := &File{Plan: d.plan(&doc.Plan), Origin: doc.Origin}
	file.Plan.Unread = mapped(partial.Unread, parser(&d, addrs.ParseAbsResourceInstance))
	d.actions(partial.Actions, file.Plan)
	d.selective(selective.Selective, file.Plan)
	if d.err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, d.err)
	}
	if len(whole.Secrets) > 0 {
		for _, change := range slices.Concat(file.Plan.Changes, file.Plan.Drift) {
			change.Secrets = whole.Secrets[change.Addr.String()]
		}
	}
	return file, nil
}

func unseal(data []byte) (version int, body []byte, err error) {
	switch {
	case len(data) > MaxSize:
		return 0, nil, ErrTooLarge
	case bytes.HasPrefix(data, []byte(zipMagic)):
		return 0, nil, ErrForeign
	case !bytes.HasPrefix(data, []byte(magic)):
		return 0, nil, ErrNotPlan
	}
	line, rest, _ := bytes.Cut(data[len(magic):], []byte("\n"))
	version, err = strconv.Atoi(string(line))
	if err == nil && version > formatVersion {
		return 0, nil, fmt.Errorf("%w (it has format %d, and this release reads up to %d)", ErrVersion, version, formatVersion)
	}
	end := len(data) - sha256.Size
	if err != nil || version < 1 || len(rest) < sha256.Size || sha256.Sum256(data[:end]) != [sha256.Size]byte(data[end:]) {
		return 0, nil, fmt.Errorf("%w: its checksum does not match, so it was cut short or changed, perhaps by being copied as text", ErrDamaged)
	}
	return version, rest[:len(rest)-sha256.Size], nil
}
