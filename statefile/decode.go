package statefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/tfhost/tfhost/internal/jsonscan"
	"github.com/tfhost/tfhost/internal/textfile"
)

const currentFormat = 4

// MaxSize is the size in bytes of the largest file that is read.
const MaxSize = 1536 << 20

// The errors of Decode wrap one of these, which say what kind of file it was given.
var (
	ErrTooLarge    = errors.New("the state is too large")
	ErrTruncated   = errors.New("the state is truncated")
	ErrConflict    = errors.New("the state has merge conflict markers")
	ErrNewerFormat = errors.New("the state is in a newer format")
	ErrEncrypted   = errors.New("the state is encrypted")
	ErrNotState    = errors.New("the file is not a state")
	ErrUnsupported = errors.New("the state uses something that is not supported")
	ErrInvalid     = errors.New("the state is not valid")
)

// ReadFile decodes the file at a path. Its errors name the file. It takes no lock, and does not
// look at what an interrupted apply has left beside the file: package tfhost does both.
func ReadFile(path string) (*State, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > MaxSize {
		return nil, fmt.Errorf("%s: %w", path, tooLarge())
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	state, err := Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return state, nil
}

// Decode reads a state of any format, in UTF-8 or, after a byte order mark, UTF-16.
// No data at all is an empty state.
//
// The result shares memory with data, which must not be changed afterwards.
func Decode(data []byte) (*State, error) {
	if len(data) == 0 {
		return New(), nil
	}
	if len(data) > MaxSize {
		return nil, tooLarge()
	}
	if err := refuseBinary(data); err != nil {
		return nil, err
	}
	if data[0] != '{' { // Decoding copies, which a clean file is spared.
		var err error
		data, err = textfile.Decode(data)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
		}
	}
	state, err := decodeJSON(data)
	if err != nil {
		return nil, explain(data, err)
	}
	if !utf8.Valid(data) {
		return nil, fmt.Errorf("%w: it is not UTF-8 text. If an editor saved it in another encoding, save it as UTF-8", ErrInvalid)
	}
	return state, nil
}

func tooLarge() error { return fmt.Errorf("%w: the limit is %d MiB", ErrTooLarge, MaxSize>>20) }

func refuseBinary(data []byte) error {
	switch {
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		return fmt.Errorf("%w: it is a saved plan, or another zip archive. To see a plan, use the show command", ErrNotState)
	case bytes.HasPrefix(data, []byte("tfplan")):
		return fmt.Errorf("%w: it is a saved plan of Terraform 0.11 or older", ErrNotState)
	case bytes.HasPrefix(data, []byte("tfstate")):
		return fmt.Errorf("%w: it is in the binary format from before Terraform 0.3. A refresh with Terraform 0.6 rewrites it as JSON",
			ErrUnsupported)
	}
	return nil
}

func decodeJSON(data []byte) (*State, error) {
	switch format, err := formatOf(data); {
	case err != nil:
		return nil, err
	case format > currentFormat:
		return nil, fmt.Errorf("%w: it is in format %d, and this release reads formats 1 to %d. Use a newer release, or the tool that wrote it",
			ErrNewerFormat, format, currentFormat)
	case format == currentFormat:
		return decodeCurrent(data)
	default:
		return decodeLegacy(data)
	}
}

// formatOf reads up to the "version" key, or tells what a file without one is.
func formatOf(data []byte) (uint64, error) {
	s := jsonscan.New(data)
	keys := map[string]bool{}
	for key := range s.Members() {
		if key == "version" {
			format := s.Uint()
			return format, s.Err()
		}
		keys[key] = true
		s.Raw()
	}
	switch {
	case s.Err() != nil:
		return 0, s.Err()
	case keys["encrypted_data"]:
		return 0, fmt.Errorf("%w, and cannot be read without its key. Give the method that wrote it "+
			"in an encryption block or TF_ENCRYPTION: under state, or for terraform_remote_state under remote_state_data_sources", ErrEncrypted)
	case keys["planned_values"] || keys["resource_changes"]:
		return 0, fmt.Errorf("%w: it is a plan, as \"show -json\" prints it. \"state pull\" prints the state", ErrNotState)
	case keys["format_version"]:
		return 0, fmt.Errorf("%w: it is the output of \"show -json\", which lacks parts of the state. \"state pull\" prints the state",
			ErrNotState)
	default:
		return 0, fmt.Errorf("%w: it has no \"version\" key", ErrNotState)
	}
}

// explain gives a fault its kind, and a way out.
func explain(data []byte, err error) error {
	for _, kind := range []error{ErrTooLarge, ErrNewerFormat, ErrEncrypted, ErrNotState, ErrUnsupported} {
		if errors.Is(err, kind) {
			return err
		}
	}
	line := 0
	for text := range bytes.Lines(data) {
		line++
		if bytes.HasPrefix(text, []byte("<<<<<<<")) || bytes.HasPrefix(text, []byte("=======")) || bytes.HasPrefix(text, []byte(">>>>>>>")) {
			return fmt.Errorf("%w, the first on line %d. "+
				"Do not merge states by hand: check out each side whole, and compare them with \"state diff\"", ErrConflict, line)
		}
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: it ends on line %d, before its JSON is complete. Restore it from a backup", ErrTruncated, line)
	}
	return fmt.Errorf("%w: %w. Correct the file, or restore it from a backup", ErrInvalid, err)
}
