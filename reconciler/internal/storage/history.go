package storage

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/history"
)

const (
	// MaxRecordsPassed is how many records at the head of a history may lead to no state.
	MaxRecordsPassed = 1000
	// MaxFolders is through how many checkpoint folders one history is followed.
	MaxFolders = 32
)

// run is a record that counts.
type run struct {
	history.Record

	// marker is set if it is the first release's one file. Its time is then when that was written.
	marker bool
}

// later returns the run that has the say. Either may be nil, and a tie goes to the first.
func later(a, b *run) *run {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	case a.JobID == b.JobID && a.marker && !b.marker:
		return b
	case a.JobID == b.JobID && b.marker && !a.marker, !b.Time.After(a.Time.Time):
		return a
	default:
		return b
	}
}

// lastRun returns the latest run of one history, in any of its folders, or nil if it has none.
func (s *store) lastRun(ctx context.Context, q lookup.ReadHistory, name string) (last *run, err error) {
	if err := checkName(q.Namespace, name); err != nil {
		return nil, err
	}
	for _, left := range q.Left {
		if last == nil && left.Name == name {
			if last, err = s.ifItCounts(ctx, left); err != nil {
				return nil, err
			}
		}
	}
	dirs := slices.Clone(q.CheckpointDirs)
	for i := 0; i < len(dirs); i++ {
		if i == MaxFolders {
			return nil, fmt.Errorf("the history of %s leads through more than %d checkpoint folders", name, i)
		}
		found, err := s.lastRunIn(ctx, lookup.Place{CheckpointDir: dirs[i], Namespace: q.Namespace, Name: name})
		if err != nil {
			return nil, err
		}
		if found != nil && found.SeeAlso != "" && !slices.Contains(dirs, found.SeeAlso) {
			dirs = append(dirs, found.SeeAlso)
		}
		last = later(last, found)
	}
	return last, nil
}

func (s *store) lastRunIn(ctx context.Context, place lookup.Place) (last *run, _ error) {
	entries, err := s.listRecords(ctx, place)
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(entries) && last == nil; i++ {
		if i == MaxRecordsPassed {
			return nil, fmt.Errorf("the last %d records in %s lead to no state: delete them", i, place.Folder())
		}
		r, err := s.readEntry(ctx, place, entries[i])
		if err == nil && r != nil {
			last, err = s.ifItCounts(ctx, *r)
		}
		if err != nil {
			return nil, err
		}
	}
	return s.orMarker(ctx, place, entries, last)
}

// orMarker returns the first release's marker if that is later than the last record, as while another Kubernetes
// cluster still has that release. Its time is its file's, which a copy of the storage renews. So it is outdated once
// a record names its job.
func (s *store) orMarker(ctx context.Context, place lookup.Place, entries []string, last *run) (*run, error) {
	found, written, err := s.readRecord(ctx, place, place.Marker())
	if found == nil {
		return last, err
	}
	found.Time = metav1.NewTime(written)
	marker := &run{Record: *found, marker: true}
	if later(last, marker) == last {
		return last, nil
	}
	for i := 0; i < len(entries) && last != nil; i++ {
		r, err := s.readEntry(ctx, place, entries[len(entries)-1-i])
		if err != nil || r != nil && (r.JobID == found.JobID || r.Base != nil && r.Base.JobID == found.JobID) {
			return last, err
		}
	}
	return marker, nil
}

// readEntry returns nil for a record that was never finished. Its run never began.
func (s *store) readEntry(ctx context.Context, place lookup.Place, entry string) (*history.Record, error) {
	r, _, err := s.readRecord(ctx, place, place.File(entry))
	if errors.Is(err, errEmpty) {
		err = nil
	}
	return r, err
}

// ifItCounts returns nil for a tentative record whose job has no snapshot.
func (s *store) ifItCounts(ctx context.Context, r history.Record) (counts *run, err error) {
	var found []snapshot
	if r.Tentative {
		found, err = s.search(ctx, searchFor(r))
	}
	if !r.Tentative || len(found) > 0 {
		counts = &run{Record: r}
	}
	return counts, err
}

// listRecords returns the names of the records, the newest first.
func (s *store) listRecords(ctx context.Context, place lookup.Place) (names []string, _ error) {
	folder, bucket, err := s.locate(ctx, place.Folder())
	if err != nil {
		return nil, err
	}
	for name, err := range bucket.List(ctx, folder.Key, "") {
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", folder, err)
		}
		names = append(names, name)
	}
	slices.Sort(names)
	slices.Reverse(names)
	return names, nil
}

func searchFor(r history.Record) lookup.Search {
	return lookup.Search{JobID: r.JobID, Folders: r.Folders, SavepointDirs: r.SavepointDirs}
}
