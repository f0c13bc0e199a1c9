package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"time"
)

// The messages of a look-up pod, as they are on the wire.
type (
	query struct {
		Search  *search      `json:"search"`
		History *readHistory `json:"history"`
		Write   *write       `json:"write"`
		Check   string       `json:"check"`
		Flink   *struct {
			TestPlugin bool `json:"testPlugin"`
		} `json:"flink"`
		// Marker and Recall are the first release's, whose recorded pods are replayed.
		Marker *marker   `json:"mark"`
		Recall *struct{} `json:"recall"`
	}
	search struct {
		JobID         string   `json:"jobId"`
		Folders       []string `json:"folders"`
		SavepointDirs []string `json:"savepointDirs"`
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
		Remote       bool          `json:"remote,omitempty"`
		Prior        *prior        `json:"prior,omitempty"`
		PluginFault  string        `json:"pluginFault,omitempty"`
	}
)

// builtIn matches the locations that a look-up pod can read without Flink.
var builtIn = regexp.MustCompile(`^((file|s3[ap]?|gs|wasbs?|abfss?):|$)`)

// Look is the process of a look-up pod, in an image that has a defect or none. It takes the query, and leaves
// its termination message in Log.
func (s *Storage) Look(text string, image Defect) Exit {
	var q query
	if err := json.Unmarshal([]byte(text), &q); err != nil {
		return Exit{1, fmt.Sprintf("decoding the query: %v", err)}
	}
	var a answer
	switch {
	case q.Flink != nil && q.Flink.TestPlugin:
		if image == OtherPluginFolder {
			a.PluginFault = "the image keeps its plugins in /srv/plugins"
		}
	case s.Unreadable, s.OnlyFlinkHasAccess && q.Flink == nil:
		a.Error, a.Remote = "permission denied", true
	case q.Flink == nil && slices.ContainsFunc(q.locations(), func(l string) bool { return !builtIn.MatchString(l) }):
		a.Error, a.Remote = "only Flink has a file system for this scheme", true
	default:
		a = s.answer(q)
	}
	message, _ := json.Marshal(map[string]answer{"answer": a}) // It is plain data.
	return Exit{0, string(message)}
}

func (q query) locations() (all []string) {
	switch {
	case q.Search != nil:
		return q.Search.Folders
	case q.History != nil:
		return q.History.CheckpointDirs
	case q.Write != nil:
		return []string{q.Write.CheckpointDir}
	default:
		return []string{q.Check}
	}
}

func (s *Storage) answer(q query) (a answer) {
	switch {
	case q.Check != "":
		a.Named = s.describe(q.Check)
	case q.Write != nil:
		s.history.write(*q.Write)
	case q.Marker != nil:
		s.history.mark(*q.Marker)
	case q.Search != nil:
		a = s.search(*q.Search)
	case q.History == nil && q.Recall == nil:
		a.Error = "the query asks nothing"
	}
	if q.History != nil {
		a.Prior, a.Named = s.readHistory(*q.History), s.describe(q.History.Source)
	}
	return a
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
