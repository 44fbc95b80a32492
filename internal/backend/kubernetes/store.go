package kubernetes

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/statefile"
)

const (
	// partSize is the most that a secret holds. The compressed state is cut into parts of that size.
	partSize = 1 << 20
	dataKey  = "tfstate"

	// tries bounds what is begun again because another request came between.
	tries = 5
	// tornPause is the first wait for another tool to finish writing its parts.
	tornPause = 50 * time.Millisecond
)

type store struct {
	*cluster
	// name is that of the first part's secret, and labels are those of every part.
	name   string
	labels map[string]string

	lockID string
	known  backend.Known
	// parts are the secrets by number, as last read or written. unsure says that a write has failed since.
	parts  map[int]object
	unsure bool
}

// snapshot is a state as it was found.
type snapshot struct {
	data  []byte
	parts map[int]object
	// unfinished is what the parts should hold, if a write was cut short before they did.
	unfinished []byte
}

func (s *store) Location() string { return "kubernetes://" + s.location + "/" + s.name }

func (s *store) partName(number int) string {
	if number == 0 {
		return s.name
	}
	return fmt.Sprintf("%s-part-%d", s.name, number)
}

// Read finishes a write that was cut short if it has the lock, as no other tool can read the state until then.
func (s *store) Read(ctx context.Context) ([]byte, error) {
	found, err := s.fetch(ctx)
	if err != nil {
		return nil, err
	}
	s.known.Is(found.data)
	s.parts, s.unsure = found.parts, false
	if found.unfinished != nil && s.lockID != "" {
		s.unsure = s.finish(ctx, cut(found.unfinished)) != nil
	}
	return found.data, nil
}

// listParts leaves the user's labels out of the search, so that a new one does not hide the state.
func (s *store) listParts(ctx context.Context) (map[int]object, error) {
	with := labels.Set{}
	for _, key := range []string{stateLabel, suffixLabel, workspaceLabel} {
		with[key] = s.labels[key]
	}
	secrets, err := s.secrets.list(ctx, with)
	parts := map[int]object{}
	for _, secret := range secrets {
		number, _ := strconv.Atoi(strings.TrimPrefix(secret.Metadata.Name, s.name+"-part-"))
		if secret.Metadata.Name == s.partName(number) {
			parts[number] = secret
		}
	}
	return parts, err
}

func (s *store) fetch(ctx context.Context) (snapshot, error) {
	for try := 1; ; try++ {
		parts, err := s.listParts(ctx)
		if err != nil {
			return snapshot{}, err
		}
		payload := join(parts)
		if len(payload) == 0 {
			// Terraform makes a secret before it fills it.
			return snapshot{parts: parts}, nil
		}
		data, surplus, damage := backend.Gunzip(payload)
		if damage == nil && surplus == 0 {
			return snapshot{data: data, parts: parts}, nil
		}
		if damage != nil {
			payload, err = s.withStaged(ctx, parts[0])
			if err != nil {
				return snapshot{}, err
			}
			data, surplus, err = backend.Gunzip(payload)
		}
		if err == nil {
			return snapshot{data: data, parts: parts, unfinished: payload[:len(payload)-surplus]}, nil
		}
		if try == tries {
			return snapshot{}, fmt.Errorf("its %d secret(s) do not make one whole state, as after a broken write: %w", len(parts), damage)
		}
		if err := backend.Pause(ctx, tornPause<<(try-1)); err != nil {
			return snapshot{}, err
		}
	}
}

func join(parts map[int]object) (payload []byte) {
	for _, number := range slices.Sorted(maps.Keys(parts)) {
		payload = append(payload, parts[number].Data[dataKey]...)
	}
	return payload
}

func cut(payload []byte) [][]byte { return slices.Collect(slices.Chunk(payload, partSize)) }

func (s *store) Write(ctx context.Context, data []byte) error {
	if err := s.checkLock(ctx); err != nil {
		return err
	}
	contents := cut(backend.Gzip(data))
	s.known.Trying(data)
	for try := 1; ; try++ {
		if s.unsure {
			if err := s.catchUp(ctx); err != nil {
				return err
			}
		}
		err := s.replace(ctx, contents)
		s.unsure = err != nil
		if err == nil {
			s.known.Wrote()
			return nil
		}
		// A request whose answer was lost meets its own effect.
		if !outdated(err) || try == tries {
			return err
		}
	}
}

// catchUp takes on the secrets' versions if the state is one of this store's own.
func (s *store) catchUp(ctx context.Context) error {
	found, err := s.fetch(ctx)
	if err != nil {
		return err
	}
	if !s.known.Has(found.data) {
		return statefile.ErrChanged
	}
	s.parts = found.parts
	return nil
}

func (s *store) checkUnchanged(ctx context.Context) error {
	first, err := s.secrets.get(ctx, s.name, metadataOnly)
	if err != nil || first.Metadata.ResourceVersion == s.parts[0].Metadata.ResourceVersion {
		return err
	}
	return s.catchUp(ctx)
}

// delete ends with the first part, so that the workspace is listed for as long as anything of it is left.
func (s *store) delete(ctx context.Context) error {
	parts, err := s.listParts(ctx)
	if err == nil {
		err = s.dropStaged(ctx)
	}
	if err != nil {
		return err
	}
	for _, number := range slices.Backward(slices.Sorted(maps.Keys(parts))) {
		if err := s.secrets.delete(ctx, s.partName(number)); err != nil {
			return err
		}
	}
	return nil
}
