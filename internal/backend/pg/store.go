package pg

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"strings"
	"sync"
	"time"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/statefile"
)

// Every locker of the database holds the creation lock for a moment, so finding it taken means little at first.
const (
	creationTries = 10
	creationPause = 20 * time.Millisecond
)

// A write with no lock to lose is tried this often.
const (
	writeTries = 3
	writePause = time.Second
)

// store is one row. Its lock is the advisory lock on the row's id or, while there is no row, the creation lock.
type store struct {
	*database
	connection
	name  []byte
	known backend.Known
	// locked says that the caller has locked the store, and lost that the connection has broken since.
	locked, lost bool
	// reading has the Reads of the store and of its log take turns on the connection.
	reading sync.Mutex
}

func (s *store) Location() string {
	place := s.schema
	if s.tableName != defaultTable {
		place += "." + s.tableName
	}
	return fmt.Sprintf("postgres://%s:%d/%s/%s/%s", s.config.Host, s.config.Port, s.config.Database, place, s.name)
}

func (s *store) Read(ctx context.Context) ([]byte, error) {
	s.reading.Lock()
	defer s.reading.Unlock()
	if s.locked && !s.alive() {
		return nil, statefile.ErrLockLost
	}
	if err := s.ensure(ctx); err != nil {
		return nil, err
	}
	rows, err := s.read(ctx, &s.connection, "SELECT data FROM "+s.table()+" WHERE name = $1", s.name)
	if err != nil {
		return nil, err
	}
	var data []byte
	if len(rows) > 0 {
		data = rows[0][0]
	}
	s.known.Is(data)
	return data, nil
}

// Write reports a broken connection as a lost lock, which stops a run. The write after that,
// which saves what the run has done, takes the lock again if it is free.
func (s *store) Write(ctx context.Context, data []byte) error {
	s.known.Trying(data)
	for try := 1; ; try++ {
		err := s.reconnect(ctx)
		if err == nil {
			err = s.upsert(ctx, data)
		}
		switch {
		case err == nil:
			s.known.Wrote()
			return nil
		case s.alive() || try == writeTries || errors.As(err, new(*statefile.LockedError)):
			return err
		case s.locked && !s.lost:
			s.lost = true
			return fmt.Errorf("%w with the connection: %w", statefile.ErrLockLost, err)
		}
		if err := backend.Pause(ctx, writePause); err != nil {
			return err
		}
	}
}

func (s *store) reconnect(ctx context.Context) error {
	if !s.locked {
		return s.ensure(ctx)
	}
	if !s.lost {
		return nil
	}
	err := s.Lock(ctx, statefile.LockInfo{})
	if errors.As(err, new(*statefile.LockedError)) {
		return fmt.Errorf("%w: %w", statefile.ErrLockLost, err)
	}
	return err
}

// dataSum is the hash of a row's state, as knownSums has it.
const dataSum = "encode(sha256(convert_to(coalesce(data, ''), 'UTF8')), 'hex')"

func (s *store) knownSums() []byte {
	var sums []string
	for _, sum := range s.known.Sums() {
		sums = append(sums, fmt.Sprintf("%x", sum))
	}
	return textArray(sums)
}

// textArray is for elements that need no quotes.
func textArray(elements []string) []byte { return []byte("{" + strings.Join(elements, ",") + "}") }

func (s *store) upsert(ctx context.Context, data []byte) error {
	rows, err := s.read(ctx, &s.connection, "UPDATE "+s.table()+" SET data = $2 WHERE name = $1 AND "+
		dataSum+" = ANY($3::text[]) RETURNING id", s.name, data, s.knownSums())
	switch {
	case err != nil || len(rows) > 0:
		return err
	case !s.known.Has(nil):
		return statefile.ErrChanged
	}
	err = s.insert(ctx, data)
	if isMissingTable(err) {
		err = s.createTable(ctx, &s.connection)
		if err == nil {
			err = s.insert(ctx, data)
		}
	}
	return err
}

// insert adds the row. A holder of the lock takes the row's before others can see it, and gives up the creation lock.
func (s *store) insert(ctx context.Context, data []byte) error {
	result := "true"
	if s.locked {
		result = "pg_try_advisory_lock(id)"
	}
	rows, err := s.query(ctx,
		"INSERT INTO "+s.table()+" (name, data) VALUES ($1, $2) ON CONFLICT (name) DO NOTHING RETURNING "+result, s.name, data)
	switch {
	case err != nil:
		return err
	case len(rows) == 0:
		return statefile.ErrChanged
	case s.locked && isTrue(rows[0][0]):
		return s.releaseCreation(ctx)
	}
	return nil
}

// Lock stores no info: there is no place for it.
func (s *store) Lock(ctx context.Context, _ statefile.LockInfo) error {
	if err := s.ensure(ctx); err != nil {
		return err
	}
	got, err := s.take(ctx)
	if got && err == nil {
		s.locked, s.lost = true, false
		return nil
	}
	s.releaseAll(ctx)
	if err != nil {
		return err
	}
	return &statefile.LockedError{}
}

func (s *store) take(ctx context.Context) (bool, error) {
	if got, err := s.takeCreation(ctx); !got {
		return false, err
	}
	rows, err := s.read(ctx, &s.connection, "SELECT pg_try_advisory_lock(id) FROM "+s.table()+" WHERE name = $1", s.name)
	if err != nil || len(rows) == 0 {
		return true, err
	}
	return isTrue(rows[0][0]), s.releaseCreation(ctx)
}

// creationKeys are Terraform's key and OpenTofu's, as parameters.
func (s *store) creationKeys() [][]byte {
	hash := fnv.New32()
	_, _ = hash.Write([]byte(s.schema + "\x00" + s.tableName))
	return [][]byte{[]byte("-1"), fmt.Append(nil, -int64(hash.Sum32()))}
}

func (s *store) takeCreation(ctx context.Context) (bool, error) {
	for range creationTries {
		rows, err := s.query(ctx, "SELECT pg_try_advisory_lock($1::bigint) AND pg_try_advisory_lock($2::bigint)", s.creationKeys()...)
		if err != nil || isTrue(rows[0][0]) {
			return err == nil, err
		}
		if _, err := s.query(ctx, "SELECT pg_advisory_unlock_all()"); err != nil {
			return false, err
		}
		if err := backend.Pause(ctx, creationPause); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (s *store) releaseCreation(ctx context.Context) error {
	_, err := s.query(ctx, "SELECT pg_advisory_unlock($1::bigint), pg_advisory_unlock($2::bigint)", s.creationKeys()...)
	return err
}

func (s *store) Unlock(ctx context.Context) error {
	if s.locked {
		s.locked = false
		s.releaseAll(ctx)
	}
	return nil
}

// releaseAll cannot fail, as the locks also go with the connection. It asks first so that they are gone when it returns.
func (s *store) releaseAll(ctx context.Context) {
	if s.alive() {
		_, _ = s.query(ctx, "SELECT pg_advisory_unlock_all()")
	}
	s.close(ctx)
}

func isTrue(column []byte) bool { return string(column) == "t" }
