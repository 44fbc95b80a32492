package lockstep

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// query runs that command, and keeps the configuration that it generates.
func (s *side) query(ctx context.Context, st step) (result, error) {
	r, err := s.runPlacedIf(ctx, st.places, append([]string{"query", "-no-color"}, st.args...))
	for _, arg := range st.args {
		if name, ok := strings.CutPrefix(arg, "-generate-config-out="); ok && err == nil {
			var text []byte
			text, err = os.ReadFile(filepath.Join(s.work, name))
			if errors.Is(err, fs.ErrNotExist) {
				err = nil
			}
			r.generated = string(text)
		}
	}
	return r, err
}

// queryLines are what a query has printed and generated, in an order of their own: Terraform's is that in which its lists end.
func (r result) queryLines(s step) ([]string, error) {
	printed := strings.Split(r.stdout, "\n\n")
	if slices.Contains(s.args, "-json") {
		var err error
		printed, err = listMessages(r.stdout)
		if err != nil {
			return nil, err
		}
	}
	// Each list's blocks follow a comment, whose words are the program's own.
	generated := regexp.MustCompile(`(?m)^#.*\n`).Split(r.generated+"\n", -1)
	slices.Sort(printed)
	slices.Sort(generated)
	return append(printed, generated...), nil
}

func listMessages(stream string) ([]string, error) {
	var messages []string
	for line := range strings.Lines(stream) {
		var message map[string]any
		if err := decodeJSON(line, &message); err != nil {
			return nil, err
		}
		if kind, _ := message["type"].(string); strings.HasPrefix(kind, "list_") {
			delete(message, "@timestamp")
			messages = append(messages, encodeJSON(message))
		}
	}
	return messages, nil
}
