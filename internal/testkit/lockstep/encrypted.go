package lockstep

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// encryptionView is what an encrypted state shows of its encryption.
type encryptionView struct {
	// KeyProviders are the names under which it has metadata.
	KeyProviders []string
	// Locked is the whole file if the directory's keys do not open it. A step must then have left it as it was.
	Locked string
}

// decrypter gives the state of a directory in the clear, by the text of its file.
type decrypter func(dir, text string) (plain string, ok bool)

func isEncrypted(text string) bool { return strings.Contains(text, `"encryption_version"`) }

// decrypter has the peer pull a state, which proves that it reads the tool's. In a replay the tool pulls the peer's.
func (r *runner) decrypter(ctx context.Context, s step) decrypter {
	puller := *r.terraform
	if r.replaying() {
		puller = *r.tool
	}
	args := []string{"state", "pull"}
	for _, arg := range s.args {
		if strings.HasPrefix(arg, "-var=") || strings.HasPrefix(arg, "-var-file=") {
			args = append(args, arg)
		}
	}
	return func(dir, text string) (string, bool) {
		if plain, ok := r.decrypted[text]; ok {
			return plain, true
		}
		puller.work = dir
		pulled, err := puller.mustRun(ctx, args...)
		// OpenTofu prints its warnings around the state.
		start := strings.Index(pulled.stdout, "{")
		var plain json.RawMessage
		if err != nil || start < 0 || json.NewDecoder(strings.NewReader(pulled.stdout[start:])).Decode(&plain) != nil {
			return "", false
		}
		r.decrypted[text] = string(plain)
		return string(plain), true
	}
}

// readState is the function of that name, with an encrypted state opened. The view is nil for any other.
func (decrypt decrypter) readState(dir string) (stateJSON, *encryptionView, error) {
	state, err := readState(dir)
	data, _ := os.ReadFile(filepath.Join(dir, "terraform.tfstate")) // readState has reported a failure.
	if err != nil || !isEncrypted(string(data)) {
		return state, nil, err
	}
	var envelope struct{ Meta map[string]string }
	err = decodeJSON(string(data), &envelope)
	view := &encryptionView{KeyProviders: slices.Sorted(maps.Keys(envelope.Meta))}
	plain, ok := decrypt(dir, string(data))
	if err != nil || !ok {
		view.Locked = string(data)
		return state, view, err
	}
	return state, view, decodeJSON(plain, &state)
}
