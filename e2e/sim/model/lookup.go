package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"time"
)

// The messages of a look-up pod, as they are on the wire.
type (
	query struct {
		Search      *search `json:"search"`
		WriteMarker *marker `json:"mark"`
		Check       string  `json:"check"`
		ReadMarker  *struct {
			place

			Initial string `json:"initial"`
			Source  string `json:"source"`
		} `json:"recall"`
	}
	search struct {
		JobID         string   `json:"jobId"`
		Folders       []string `json:"folders"`
		SavepointDirs []string `json:"savepointDirs"`
	}
	place struct {
		CheckpointDir string `json:"checkpointDir"`
		Namespace     string `json:"namespace"`
		Name          string `json:"name"`
	}
	marker struct {
		place
		search

		Base         *restorePoint `json:"base"`
		SpentRestore string        `json:"spentRestore"`

		KeepsCheckpoints bool `json:"keepsCheckpoints"`
		// runsBefore is how many run records there were when it was written.
		runsBefore int
	}
	restorePoint struct {
		Path  string    `json:"path"`
		Kind  string    `json:"kind,omitempty"`
		JobID string    `json:"jobId,omitempty"`
		ID    int64     `json:"checkpointId,omitempty"`
		Time  time.Time `json:"time,omitzero"`

		WhileRunning bool `json:"whileRunning,omitempty"`
	}
	answer struct {
		Error        string        `json:"error,omitempty"`
		Newest       *restorePoint `json:"newest,omitempty"`
		Named        *restorePoint `json:"named,omitempty"`
		Checkpointed bool          `json:"checkpointed,omitempty"`
		Mixed        bool          `json:"mixed,omitempty"`
		JobID        string        `json:"jobId,omitempty"`
		SpentRestore string        `json:"spentRestore,omitempty"`
		Superseded   bool          `json:"superseded,omitempty"`
	}
)

// Look is the process of a look-up pod. It takes the query, and leaves its termination message in Log.
func (s *Storage) Look(text string) Exit {
	var q query
	if err := json.Unmarshal([]byte(text), &q); err != nil {
		return Exit{1, fmt.Sprintf("decoding the query: %v", err)}
	}
	var a answer
	switch {
	case s.Unreadable:
		a.Error = "permission denied"
	case q.Search != nil:
		a = s.search(*q.Search)
	case q.ReadMarker != nil:
		a = s.readMarker(q.ReadMarker.place, q.ReadMarker.Initial)
		a.Named = s.describe(q.ReadMarker.Source)
	case q.Check != "":
		a.Named = s.describe(q.Check)
	case q.WriteMarker != nil:
		if s.markers == nil {
			s.markers = map[place]marker{}
		}
		q.WriteMarker.runsBefore = len(s.runs)
		s.markers[q.WriteMarker.clean()] = *q.WriteMarker
	default:
		a.Error = "the query asks nothing"
	}
	message, _ := json.Marshal(map[string]answer{"answer": a}) // It is plain data.
	return Exit{0, string(message)}
}

func (p place) clean() place {
	p.CheckpointDir = cleanPath(p.CheckpointDir)
	return p
}

func (s *Storage) search(q search) (a answer) {
	found := slices.DeleteFunc(s.Snapshots(), func(snapshot Snapshot) bool {
		dirs := q.Folders
		if snapshot.Savepoint {
			dirs = q.SavepointDirs
		}
		return snapshot.JobID != q.JobID ||
			!slices.ContainsFunc(dirs, func(dir string) bool { return path.Clean(dir) == path.Dir(snapshot.Path) })
	})
	if len(found) == 0 {
		return a
	}
	slices.SortFunc(found, func(a, b Snapshot) int { return cmp.Or(cmp.Compare(b.ID, a.ID), b.Time.Compare(a.Time)) })
	newest := found[0]
	if i := slices.IndexFunc(found, func(s Snapshot) bool { return !s.WhileRunning }); i >= 0 && !found[i].Savepoint {
		newest = found[i]
	}
	a.Newest = s.describe(newest.Path)
	for _, snapshot := range found {
		if !snapshot.Savepoint {
			a.Checkpointed, a.Mixed = true, a.Mixed || snapshot.Time.After(newest.Time)
		}
	}
	return a
}

// describe returns nil if there is no snapshot at the path.
func (s *Storage) describe(path string) *restorePoint {
	found, ok := s.Snapshot(path)
	if !ok {
		return nil
	}
	point := &restorePoint{
		Path: found.Path, Kind: "Checkpoint", JobID: found.JobID, ID: found.ID,
		Time: found.Time.UTC().Truncate(time.Second), WhileRunning: found.WhileRunning,
	}
	if found.Savepoint {
		point.Kind = "Savepoint"
	}
	return point
}

// lastRun prefers to the marker the latest run since that has a snapshot, or began at one of an earlier run.
func (s *Storage) lastRun(at place) (last marker, found bool) {
	last, found = s.markers[at]
	for _, run := range slices.Backward(s.runs[last.runsBefore:]) {
		switch {
		case run.place != at:
		case found && run.JobID == last.JobID:
			return last, true
		case run.Base != nil && run.Base.JobID != "", s.search(run.search).Newest != nil:
			return run.marker, true
		case !found:
			last, found = run.marker, true
		}
	}
	return last, found
}

func (s *Storage) readMarker(at place, initial string) answer {
	m, ok := s.lastRun(at.clean())
	if !ok {
		return answer{}
	}
	a := s.search(m.search)
	a.JobID, a.SpentRestore = m.JobID, m.SpentRestore
	if m.Base != nil && (a.Newest == nil || a.Newest.WhileRunning && m.KeepsCheckpoints) {
		if _, ok := s.Snapshot(m.Base.Path); ok {
			a.Newest = m.Base
		}
	}
	if start, ok := s.Snapshot(initial); ok && a.Newest != nil {
		newest, _ := s.Snapshot(a.Newest.Path)
		a.Superseded = start.Path == newest.Path || start.Time.After(newest.Time)
	}
	return a
}
