package storage

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/history"
)

const (
	// MaxSnapshots is how many snapshots of one job a folder may have.
	MaxSnapshots = 5000
	// readers is how many of them are read at a time.
	readers = 16
)

// A copy such as chk-7.bak is not Flink's, and its files may be gone.
var checkpointName = regexp.MustCompile(`^chk-\d+$`)

// search returns the complete snapshots of a job.
func (s *store) search(ctx context.Context, q lookup.Search) ([]snapshot, error) {
	if err := history.CheckJobID(q.JobID); err != nil {
		return nil, err
	}
	savepointDirs := slices.DeleteFunc(slices.Clone(q.SavepointDirs), func(dir string) bool {
		return !lookup.CanTellSavepoints(q.JobID, dir)
	})
	var all []snapshot
	for _, where := range []struct {
		folders []string
		kind    v1beta1.RestorePointKind
		prefix  string
	}{
		{q.Folders, v1beta1.RestorePointCheckpoint, "chk-"},
		{savepointDirs, v1beta1.RestorePointSavepoint, fmt.Sprintf("savepoint-%.6s-", q.JobID)},
	} {
		seen := map[Location]bool{} // A folder has several spellings.
		for _, path := range where.folders {
			folder, bucket, err := s.locate(ctx, path)
			if err != nil {
				return nil, err
			}
			if seen[folder] {
				continue
			}
			seen[folder] = true
			found, err := snapshotsIn(ctx, bucket, folder, where.kind, where.prefix)
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
	}
	return all, nil
}

func snapshotsIn(
	ctx context.Context, bucket Bucket, folder Location, kind v1beta1.RestorePointKind, prefix string,
) ([]snapshot, error) {
	var names []string
	for name, err := range bucket.List(ctx, folder.Key, prefix) {
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", folder, err)
		}
		if names = append(names, name); len(names) > MaxSnapshots {
			return nil, fmt.Errorf("%s has more than %d entries named %s*: delete old ones", folder,
				MaxSnapshots, prefix)
		}
	}
	slices.Sort(names)

	inspected := make([]*snapshot, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for i, name := range names {
		if kind == v1beta1.RestorePointSavepoint || checkpointName.MatchString(name) {
			group.Go(func() (err error) {
				inspected[i], err = inspect(ctx, bucket, folder.join(name))
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	var complete []snapshot
	for _, found := range inspected {
		if found != nil {
			found.kind = kind
			complete = append(complete, *found)
		}
	}
	return complete, nil
}

// summarize picks the snapshot to restore from, and says what the others tell about it.
func summarize(snapshots []snapshot, q lookup.Search) lookup.Answer {
	if len(snapshots) == 0 {
		return lookup.Answer{}
	}
	slices.SortFunc(snapshots, func(a, b snapshot) int {
		return cmp.Or(cmp.Compare(b.id, a.id), b.written.Compare(a.written))
	})
	for i, s := range snapshots {
		if s.kind == v1beta1.RestorePointSavepoint && s.purpose == purposeUnknown && (i > 0 || !q.Stopping) {
			snapshots[i].purpose = purposeSavepoint
		}
	}
	// Flink itself recovers from the newest checkpoint, and passes over the savepoints that came after it.
	newest := snapshots[0]
	if i := slices.IndexFunc(snapshots, snapshot.commits); i >= 0 &&
		snapshots[i].kind == v1beta1.RestorePointCheckpoint {
		newest = snapshots[i]
	}

	answer := lookup.Answer{Newest: newest.restorePoint(q.JobID)}
	for _, other := range snapshots {
		// Savepoints are slow, and checkpoints overtake them in the ordinary course of things.
		if other.kind == v1beta1.RestorePointCheckpoint {
			answer.Checkpointed = true
			answer.Mixed = answer.Mixed || other.written.After(newest.written)
		}
	}
	return answer
}

func (s snapshot) commits() bool { return s.purpose != purposeSavepoint }
