package storage

import (
	"cmp"
	"context"
	"strings"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/history"
)

// readHistory finds what the history of a name leads to. That of a namesake counts if it alone has state.
func (s *store) readHistory(ctx context.Context, q lookup.ReadHistory) (prior *lookup.Prior, _ error) {
	var own *lookup.Prior
	for _, name := range append([]string{q.Name}, q.Namesakes...) {
		last, err := s.lastRun(ctx, q, name)
		if err != nil {
			return nil, err
		} else if last == nil {
			continue
		}
		switch found, err := s.follow(ctx, last.Record); {
		case err != nil:
			return nil, err
		case name == q.Name:
			own, prior = found, found
		case !hasState(found):
		case prior == nil, !hasState(prior), prior != own && overtakes(found, prior):
			prior = found
		case overtakes(found, prior): // The two may be one job that changed its kind, or have run side by side.
			prior.Rival = found.Newest
		}
	}
	if prior != nil && prior.Newest != nil && q.Initial != "" {
		prior.Superseded = s.supersedes(ctx, q.Initial, *cmp.Or(prior.Rival, prior.Newest))
	}
	return prior, nil
}

func hasState(p *lookup.Prior) bool { return p.Newest != nil || p.NotFound }

// overtakes reports whether one job has a snapshot that is later than all of another.
func overtakes(a, b *lookup.Prior) bool {
	reached := b.Time
	if b.Newest != nil {
		reached = b.Newest.Time
	}
	return a.JobID != b.JobID && a.Newest != nil && a.Newest.Time.After(reached.Time)
}

// follow returns the newest snapshot of a record's job, or else its base.
func (s *store) follow(ctx context.Context, r history.Record) (*lookup.Prior, error) {
	found, err := s.search(ctx, searchFor(r))
	if err != nil {
		return nil, err
	}
	newest := summarize(found, searchFor(r)).Newest
	if r.Base != nil && !r.PastBase {
		if r.KeepsCheckpoints && newest != nil && newest.WhileRunning {
			newest = nil // The job has committed nothing since its base.
		}
		// A job may have stopped at a savepoint that is in none of the folders.
		if newest == nil || r.Base.JobID == r.JobID {
			if base := s.describe(ctx, *r.Base); newest == nil || replaces(base, *newest) {
				newest = &base
			}
		}
	}
	state := v1beta1.PriorState{JobID: r.JobID, Time: r.Time, Newest: newest, NotFound: r.PastBase && newest == nil}
	return &lookup.Prior{PriorState: state, SpentRestore: r.SpentRestore}, nil
}

// replaces reports whether the point that a job stopped at is better to restore from than the one that was found.
func replaces(base, found v1beta1.RestorePoint) bool {
	switch {
	case base.WhileRunning:
		return false
	case base.CheckpointID == 0:
		return base.Time.After(found.Time.Time)
	default: // With the same id they are one savepoint, whose metadata may not say that the job stopped with it.
		return base.CheckpointID > found.CheckpointID || base.CheckpointID == found.CheckpointID && found.WhileRunning
	}
}

// describe corrects a restore point from its own metadata, if that can be read.
func (s *store) describe(ctx context.Context, point v1beta1.RestorePoint) v1beta1.RestorePoint {
	if found := s.peek(ctx, point.Path); found != nil {
		point.CheckpointID, point.Time = cmp.Or(point.CheckpointID, found.CheckpointID), found.Time
		point.WhileRunning = found.WhileRunning && point.JobID != "" // Without an id, it is a path that the user chose.
	}
	return point
}

// supersedes reports whether the snapshot at a path is known to be the point, or written after it.
func (s *store) supersedes(ctx context.Context, path string, point v1beta1.RestorePoint) bool {
	if s.canonical(path) == s.canonical(point.Path) {
		return true
	}
	found := s.peek(ctx, path)
	return found != nil && !point.Time.IsZero() && found.Time.After(point.Time.Time)
}

// peek returns the snapshot at a path, or nil if it cannot be read. That is no error, for an
// error would hide from the reconciler the state that the history has led to.
func (s *store) peek(ctx context.Context, path string) *v1beta1.RestorePoint {
	found, _ := s.snapshotAt(ctx, path)
	return found
}

// snapshotAt returns the snapshot that Flink would restore from a path, or nil if there is none.
func (s *store) snapshotAt(ctx context.Context, path string) (*v1beta1.RestorePoint, error) {
	folder, bucket, err := s.locate(ctx, snapshotFolder(path))
	if err != nil {
		return nil, err
	}
	found, err := inspect(ctx, bucket, folder)
	if found == nil {
		return nil, err
	}
	return found.restorePoint(""), nil
}

// canonical returns one spelling for all those of a snapshot's path.
func (s *store) canonical(path string) string {
	at, err := parseLocation(snapshotFolder(path), s.options)
	if err != nil {
		return snapshotFolder(path)
	}
	if strings.HasPrefix(at.Scheme, "s3") {
		at.Scheme = "s3"
	}
	return at.String()
}

// snapshotFolder allows for Flink's taking either a snapshot's folder or its metadata file.
func snapshotFolder(path string) string {
	return strings.TrimSuffix(strings.TrimRight(path, "/"), "/"+metadataName)
}
