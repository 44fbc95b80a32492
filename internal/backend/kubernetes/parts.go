package kubernetes

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/backend/webapi"
)

// No request changes two secrets, so a state of several parts is written in three steps. All parts but the first are staged
// in secrets that no other tool looks at. Then the first is replaced, with the name of that staging in an annotation, and
// from this moment readers have the new state. Last, the other parts are replaced and the staged ones deleted.
const (
	stagedLabel      = "tfhostStaged"
	stagedAnnotation = "tfhost/staged.v1"
)

func (s *store) replace(ctx context.Context, contents [][]byte) error {
	staging := ""
	if len(contents) > 1 {
		staging = journal.NewRunID()
	}
	for number := 1; number < len(contents); number++ {
		if err := s.createBeside(ctx, stagedLabel, s.stagedName(staging, number), nil, contents[number]); err != nil {
			return fmt.Errorf("stage a part of the state: %w", err)
		}
	}
	hadParts := len(s.parts) > 1 || s.parts[0].Metadata.Annotations[stagedAnnotation] != ""
	if err := s.savePart(ctx, 0, contents[0], staging); err != nil || !hadParts && staging == "" {
		return err
	}
	return s.finish(ctx, contents)
}

// finish brings the other parts in line with the first.
func (s *store) finish(ctx context.Context, contents [][]byte) error {
	for number := 1; number < len(contents); number++ {
		if err := s.savePart(ctx, number, contents[number], ""); err != nil {
			return err
		}
	}
	for _, number := range slices.Backward(slices.Sorted(maps.Keys(s.parts))) {
		if number < len(contents) {
			break
		}
		if err := s.secrets.delete(ctx, s.partName(number)); err != nil {
			return err
		}
		delete(s.parts, number)
	}
	return s.dropStaged(ctx)
}

// savePart keeps the labels and annotations that others have given the secret.
func (s *store) savePart(ctx context.Context, number int, content []byte, staging string) error {
	part := s.parts[number]
	part.Metadata.Name, part.Data = s.partName(number), map[string][]byte{dataKey: content}
	part.Metadata.Labels = labels.Merge(part.Metadata.Labels, s.labels)
	part.Metadata.Annotations = labels.Merge(part.Metadata.Annotations, labels.Set{"encoding": "gzip", stagedAnnotation: staging})
	if staging == "" {
		delete(part.Metadata.Annotations, stagedAnnotation)
	}
	saved, err := s.secrets.save(ctx, part)
	if err == nil {
		s.parts[number] = saved
	}
	return err
}

func (s *store) stagedName(staging string, number int) string {
	return fmt.Sprintf("%s.staged.%s.%d", s.name, staging, number)
}

// withStaged gives the first part's content, followed by that of the parts that were staged with it.
func (s *store) withStaged(ctx context.Context, first object) ([]byte, error) {
	payload, staging := slices.Clone(first.Data[dataKey]), first.Metadata.Annotations[stagedAnnotation]
	if staging == "" {
		return payload, nil
	}
	secrets, err := s.secrets.list(ctx, s.beside(stagedLabel))
	contents := map[string][]byte{}
	for _, secret := range secrets {
		contents[secret.Metadata.Name] = secret.Data[besideKey]
	}
	for number := 1; number <= len(secrets); number++ {
		payload = append(payload, contents[s.stagedName(staging, number)]...)
	}
	return payload, err
}

func (s *store) dropStaged(ctx context.Context) error {
	secrets, err := s.secrets.listMetadata(ctx, s.beside(stagedLabel))
	for _, secret := range secrets {
		if err := s.secrets.delete(ctx, secret.Metadata.Name); err != nil {
			return err
		}
	}
	return err
}

// besideKey is the data key of the secrets that tfhost keeps beside a state.
const besideKey = "data"

// beside gives the label of one kind of them. A label's value is too short for the state's name.
func (s *store) beside(kind string) labels.Set { return labels.Set{kind: shortHash(s.name)} }

func shortHash(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

// createBeside makes a secret with the user's labels, and without the one that marks a state. A name never gets two contents.
func (s *store) createBeside(ctx context.Context, kind, name string, annotations map[string]string, content []byte) error {
	with := labels.Merge(s.labels, s.beside(kind))
	delete(with, stateLabel)
	_, err := s.secrets.save(ctx, object{
		Metadata: meta.ObjectMeta{Name: name, Labels: with, Annotations: annotations}, Data: map[string][]byte{besideKey: content},
	})
	// A conflict over the namespace's quota has the same status.
	if webapi.Refused(err, http.StatusConflict) && webapi.Says(err, "already exists") {
		return nil
	}
	return err
}
