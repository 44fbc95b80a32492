package backend

import "context"

// WriteSnapshot does at once what happens at intervals.
func (j *Journal) WriteSnapshot(ctx context.Context) {
	if err := j.writeIfDirty(ctx); err != nil {
		j.halt(err)
	}
}
