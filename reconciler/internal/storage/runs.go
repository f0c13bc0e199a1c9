package storage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
)

// MaxRunsSearched is how many runs since the marker are searched for a snapshot, from the newest back.
const MaxRunsSearched = 1000

// lastRun returns the marker or the run record that leads to the newest state of a name, or nil if it has neither.
// A run that was recorded after the marker was written counts if it has a snapshot, or began at one of an earlier
// run. Any other has not moved the state on, and may have been given a path that the job could not restore.
func (s *store) lastRun(ctx context.Context, place lookup.Place) (*lookup.StoredMarker, error) {
	marker, markedAt, err := s.readMarker(ctx, place, place.MarkerFile())
	if err != nil {
		return nil, err
	}
	runs, err := s.listRuns(ctx, place)
	if err != nil {
		return nil, err
	}
	last := marker
	for i, folder := range runs {
		if i == MaxRunsSearched {
			return nil, fmt.Errorf("the last %d runs in %s have no snapshot: delete their folders",
				i, place.RunsFolder())
		}
		run, recordedAt, err := s.readRun(ctx, place, folder)
		switch {
		case err != nil:
			return nil, err
		case run == nil:
			continue
		case marker != nil && (run.JobID == marker.JobID || recordedAt.Before(markedAt)):
			return marker, nil
		case run.Base != nil && run.Base.JobID != "":
			return run, nil
		}
		if found, err := s.search(ctx, searchFor(run)); err != nil || len(found) > 0 {
			return run, err
		}
		if last == nil {
			last = run
		}
	}
	return last, nil
}

// listRuns returns the names of the runs' folders, the newest first.
func (s *store) listRuns(ctx context.Context, place lookup.Place) (names []string, _ error) {
	folder, bucket, err := s.locateIn(ctx, place, place.RunsFolder())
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

// readRun returns nil for a record that was never finished. Its JobManager did not get to start the job.
func (s *store) readRun(ctx context.Context, at lookup.Place, folder string) (*lookup.StoredMarker, time.Time, error) {
	run, written, err := s.readMarker(ctx, at, at.RunsFolder()+"/"+folder+"/"+lookup.RecordFile)
	if errors.Is(err, errEmpty) {
		return nil, time.Time{}, nil
	}
	return run, written, err
}

func searchFor(m *lookup.StoredMarker) lookup.Search {
	return lookup.Search{JobID: m.JobID, Folders: m.Folders, SavepointDirs: m.SavepointDirs}
}
