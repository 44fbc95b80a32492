package journal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Log is room beside one state for the pieces of its journals. No tool may take a piece for a state
// or a workspace, and pieces get the state's own encryption and access settings. Their bytes are opaque.
//
// Its methods and those of the state's store are called one at a time, except that the two Reads may run together.
type Log interface {
	// Read gives every piece whose Append has returned, in any order and perhaps twice. It takes no lock and writes nothing.
	Read(ctx context.Context) ([]Piece, error)

	// Append stores a piece, and returns once that would survive a crash. After an error the piece is whole
	// or absent, and it may be appended again. One name never gets two contents.
	//
	// It fails with statefile.ErrLockLost or statefile.ErrChanged where the store's Write would. Even then it stores
	// the piece, as that is how others learn what an ousted run has done. It should take one round trip.
	Append(ctx context.Context, piece Piece) error

	// Remove deletes pieces, of which some may not exist. If it is cut short, it has deleted the first ones.
	Remove(ctx context.Context, names []string) error
}

// ErrRefused is from a Log whose server will never do what was asked, as when a policy allows only the state's own key.
var ErrRefused = errors.New("the store refuses a journal")

// Piece is entries that were stored together.
type Piece struct {
	// Name has only letters, digits, dots and dashes, and at most 64 of them.
	Name string
	Data []byte
}

// NewRunID names the journal of one apply.
func NewRunID() string { return strings.ToLower(rand.Text()) }

func pieceName(run string, number int) string { return fmt.Sprintf("%s.%08d", run, number) }

// NewPiece gives a run's piece with that number, counted from 0. It has the format of a journal file.
func (c Codec) NewPiece(run string, number int, entries [][]byte) (Piece, error) {
	line, err := c.encodeGroup(entries)
	return Piece{Name: pieceName(run, number), Data: append(c.header(), line...)}, err
}

const unappliedSuffix = ".unapplied"

// Run is what a Log holds of one journal.
type Run struct {
	*History
	ID string
	// Names are those of its pieces, in order. Whole says that none is missing before the last.
	Names []string
	Whole bool
	// file is all the pieces as one journal file.
	file []byte
}

// Unapplied gives the run as a single piece that ParseRuns passes over, for people to read.
func (r *Run) Unapplied(c Codec) (Piece, error) {
	data, err := c.Conceal(r.file)
	return Piece{Name: r.Names[len(r.Names)-1] + unappliedSuffix, Data: data}, err
}

// ParseRuns sorts pieces into their journals, and gives the names of the unapplied ones apart.
func (c Codec) ParseRuns(pieces []Piece) (runs []*Run, unapplied []string, err error) {
	slices.SortFunc(pieces, func(a, b Piece) int { return cmp.Compare(a.Name, b.Name) })
	for _, piece := range slices.CompactFunc(pieces, func(a, b Piece) bool { return a.Name == b.Name }) {
		if strings.HasSuffix(piece.Name, unappliedSuffix) {
			unapplied = append(unapplied, piece.Name)
			continue
		}
		id, _, _ := strings.Cut(piece.Name, ".")
		if len(runs) == 0 || runs[len(runs)-1].ID != id {
			runs = append(runs, &Run{History: &History{Open: Intents{}}, ID: id, Whole: true})
		}
		if err := runs[len(runs)-1].addPiece(c, piece); err != nil {
			return nil, nil, fmt.Errorf("the piece %q: %w", piece.Name, err)
		}
	}
	return runs, unapplied, nil
}

func (r *Run) addPiece(c Codec, piece Piece) error {
	entries, end, err := c.decodeLog(piece.Data)
	if err != nil {
		return err
	}
	// A store never tears a piece, so a last line that is bad is damage too.
	if end != len(piece.Data) || end == len(logHeader) {
		return errors.New("it is damaged")
	}
	r.Whole = r.Whole && piece.Name == pieceName(r.ID, len(r.Names))
	r.Names = append(r.Names, piece.Name)
	if r.file == nil {
		r.file = slices.Clone(piece.Data)
	} else {
		r.file = append(r.file, piece.Data[len(logHeader):]...)
	}
	return r.addAll(entries)
}
