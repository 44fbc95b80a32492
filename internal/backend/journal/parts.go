package journal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tfhost/tfhost/statefile"
)

// A part is named PIECE.part-NUMBER-COUNT, with the number counted from 0.
const partInfix = ".part-"

// InParts gives a Log that takes pieces of any length, over one that takes only so many bytes.
func InParts(log Log, limit int) Log {
	return &partedLog{log: log, limit: limit, counts: map[string]int{}}
}

type partedLog struct {
	log   Log
	limit int
	// counts has the number of parts of each piece that was read or appended in parts.
	counts map[string]int
	// scraps are the parts of pieces that were never finished. They hold secrets, and go with the next Remove.
	scraps []string
}

func partNames(name string, count int) []string {
	if count == 0 {
		return []string{name}
	}
	names := make([]string, count)
	for number := range names {
		names[number] = fmt.Sprintf("%s%s%d-%d", name, partInfix, number, count)
	}
	return names
}

func (l *partedLog) Read(ctx context.Context) ([]Piece, error) {
	stored, err := l.log.Read(ctx)
	if err != nil {
		return nil, err
	}
	var pieces []Piece
	parts := map[string][]byte{}
	for _, piece := range stored {
		if strings.Contains(piece.Name, partInfix) {
			parts[piece.Name] = piece.Data
		} else {
			pieces = append(pieces, piece)
		}
	}
	for _, piece := range stored {
		name, countText, isFirst := strings.Cut(piece.Name, partInfix+"0-")
		var count int
		if _, err := fmt.Sscan(countText, &count); !isFirst || err != nil || count < 1 || count > len(parts) {
			continue
		}
		if data, whole := takeParts(parts, partNames(name, count)); whole {
			pieces, l.counts[name] = append(pieces, Piece{Name: name, Data: data}), count
		}
	}
	l.scraps = nil
	for name := range parts {
		l.scraps = append(l.scraps, name)
	}
	return pieces, nil
}

// takeParts joins the named parts and takes them out, if all are there.
func takeParts(parts map[string][]byte, names []string) (data []byte, whole bool) {
	if slices.ContainsFunc(names, func(name string) bool { return parts[name] == nil }) {
		return nil, false
	}
	for _, name := range names {
		data = append(data, parts[name]...)
		delete(parts, name)
	}
	return data, true
}

func (l *partedLog) Append(ctx context.Context, piece Piece) error {
	if len(piece.Data) <= l.limit {
		return l.log.Append(ctx, piece)
	}
	parts := slices.Collect(slices.Chunk(piece.Data, l.limit))
	l.counts[piece.Name] = len(parts)
	var ousted error
	for number, name := range partNames(piece.Name, len(parts)) {
		err := l.log.Append(ctx, Piece{Name: name, Data: parts[number]})
		if errors.Is(err, statefile.ErrLockLost) || errors.Is(err, statefile.ErrChanged) {
			ousted = err
		} else if err != nil {
			return err
		}
	}
	return ousted
}

func (l *partedLog) Remove(ctx context.Context, names []string) error {
	var stored []string
	for _, name := range names {
		stored = append(stored, partNames(name, l.counts[name])...)
	}
	err := l.log.Remove(ctx, append(stored, l.scraps...))
	if err == nil {
		l.scraps = nil
	}
	return err
}
