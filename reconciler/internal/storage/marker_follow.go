package storage

import (
	"cmp"
	"context"
	"strings"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

func (s *store) followMarker(ctx context.Context, q lookup.ReadMarker) (lookup.Answer, error) {
	m, err := s.lastRun(ctx, q.Place)
	if m == nil || err != nil {
		return lookup.Answer{Named: s.peek(ctx, q.Source)}, err
	}
	search := searchFor(m)
	found, err := s.search(ctx, search)
	if err != nil {
		return lookup.Answer{}, err
	}

	answer := summarize(found, search)
	answer.JobID, answer.SpentRestore, answer.Named = m.JobID, m.SpentRestore, s.peek(ctx, q.Source)
	if m.Base != nil && m.KeepsCheckpoints && answer.Newest != nil && answer.Newest.WhileRunning {
		answer.Newest = nil // The job has committed nothing since its base.
	}
	// A job may have stopped at a savepoint that is in none of the folders.
	if m.Base != nil && (answer.Newest == nil || m.Base.JobID == m.JobID) {
		if base := s.describe(ctx, *m.Base); answer.Newest == nil || replaces(base, *answer.Newest) {
			answer.Newest, answer.Mixed = &base, false
		}
	}
	answer.Superseded = q.Initial != "" && answer.Newest != nil && s.supersedes(ctx, q.Initial, *answer.Newest)
	return answer, nil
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
// error would hide from the reconciler the state that the marker has led to.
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
