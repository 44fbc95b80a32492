package pg

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/statefile"
)

// log keeps each piece in a row of the table of states that has no name. So it has that table's
// privileges and needs no others, and no tool lists it as a workspace.
type log struct {
	store *store
	// rowVersion is the xmin of the state's row when its hash was last found right, which spares hashing it for each piece.
	rowVersion []byte
}

// isPiece finds the rows whose data begins with the first parameter.
const isPiece = "name IS NULL AND starts_with(data, $1)"

// prefix is how the data of this workspace's pieces begins. With the rest it is JSON, as a state is.
func (l *log) prefix() []byte {
	workspace, _ := json.Marshal(string(l.store.name))
	return fmt.Appendf(nil, `{"tfhost_journal":%s,"name":"`, workspace)
}

func (l *log) Read(ctx context.Context) ([]journal.Piece, error) {
	s := l.store
	s.reading.Lock()
	defer s.reading.Unlock()
	if s.locked && !s.alive() {
		return nil, statefile.ErrLockLost
	}
	if err := s.ensure(ctx); err != nil {
		return nil, err
	}
	rows, err := s.read(ctx, &s.connection, "SELECT data FROM "+s.table()+" WHERE "+isPiece, l.prefix())
	if err != nil {
		return nil, refusal(err)
	}
	pieces := make([]journal.Piece, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal(row[0], &pieces[i]); err != nil {
			return nil, fmt.Errorf("a row with no name is damaged: %w", err)
		}
	}
	return pieces, nil
}

// Append goes over the connection that has the lock, so its success shows that the lock is held.
func (l *log) Append(ctx context.Context, piece journal.Piece) error {
	s := l.store
	lockErr := l.reconnect(ctx)
	if !s.alive() {
		return lockErr
	}
	err := l.insert(ctx, piece)
	if isMissingTable(err) && !s.skipTable {
		err = s.createTable(ctx, &s.connection)
		if err == nil {
			err = l.insert(ctx, piece)
		}
	}
	return cmp.Or(lockErr, refusal(err))
}

func (l *log) insert(ctx context.Context, piece journal.Piece) error {
	s := l.store
	data := fmt.Appendf(l.prefix(), `%s","data":"%s"}`, piece.Name, base64.StdEncoding.EncodeToString(piece.Data))
	rows, err := s.query(ctx, "WITH piece AS (INSERT INTO "+s.table()+" (name, data) VALUES (NULL, $1)) "+
		"SELECT xmin::text, CASE WHEN xmin::text = $3 THEN true ELSE "+dataSum+" = ANY($4::text[]) END FROM "+s.table()+" WHERE name = $2",
		data, s.name, l.rowVersion, s.knownSums())
	switch {
	case err != nil || len(rows) == 0 && s.known.Has(nil):
		return err
	case len(rows) == 0 || !isTrue(rows[0][1]):
		return statefile.ErrChanged
	}
	l.rowVersion = rows[0][0]
	return nil
}

func (l *log) Remove(ctx context.Context, names []string) error {
	s := l.store
	if err := l.reconnect(ctx); !s.alive() {
		return err
	}
	_, err := s.read(ctx, &s.connection, "DELETE FROM "+s.table()+" WHERE "+isPiece+
		` AND split_part(substr(data, length($1) + 1, 65), '"', 1) = ANY($2::text[])`, l.prefix(), textArray(names))
	return refusal(err)
}

// reconnect mends a broken connection, and takes again the lock that went with it. If another has that, it
// gives ErrLockLost and a connection without it. The server may need a moment to see that the old one is gone.
func (l *log) reconnect(ctx context.Context) error {
	s := l.store
	s.lost = s.lost || s.locked && !s.alive()
	if !s.locked || !s.lost {
		return s.ensure(ctx)
	}
	for try := 1; ; try++ {
		err := s.Lock(ctx, statefile.LockInfo{})
		if !errors.As(err, new(*statefile.LockedError)) {
			return err
		}
		if try == creationTries || backend.Pause(ctx, writePause/creationTries) != nil {
			return cmp.Or(s.ensure(ctx), fmt.Errorf("%w: %w", statefile.ErrLockLost, err))
		}
	}
}

// refusal tells a missing privilege, or a table that demands a name, from a passing fault.
func refusal(err error) error {
	const insufficientPrivilege, notNullViolation, checkViolation = "42501", "23502", "23514"
	answer, ok := errors.AsType[*pgconn.PgError](err)
	if ok && slices.Contains([]string{insufficientPrivilege, notNullViolation, checkViolation}, answer.Code) {
		return fmt.Errorf("%w: it needs to insert and delete rows with no name (%s)", journal.ErrRefused, answer.Message)
	}
	return err
}
