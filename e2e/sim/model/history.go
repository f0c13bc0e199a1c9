package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// The parts of a look-up that are about a job's history, as they are on the wire.
type (
	record struct {
		search

		Namespace        string        `json:"namespace"`
		Name             string        `json:"name"`
		Time             time.Time     `json:"time"`
		Base             *restorePoint `json:"base"`
		PastBase         bool          `json:"pastBase"`
		KeepsCheckpoints bool          `json:"keepsCheckpoints"`
		Tentative        bool          `json:"tentative"`
		SeeAlso          string        `json:"seeAlso"`
		SpentRestore     string        `json:"spentRestore"`
	}
	marker struct {
		record

		CheckpointDir string `json:"checkpointDir"`
	}
	write struct {
		CheckpointDir string `json:"checkpointDir"`
		Entry         string `json:"entry"`
		Record        record `json:"record"`
		MovedFrom     string `json:"movedFrom"`
	}
	readHistory struct {
		Namespace      string   `json:"namespace"`
		Name           string   `json:"name"`
		Namesakes      []string `json:"namesakes"`
		CheckpointDirs []string `json:"checkpointDirs"`
		Left           []record `json:"left"`
		Initial        string   `json:"initial"`
		Source         string   `json:"source"`
	}
	prior struct {
		JobID        string        `json:"jobId"`
		Time         time.Time     `json:"time,omitzero"`
		Newest       *restorePoint `json:"newest,omitempty"`
		NotFound     bool          `json:"notFound,omitempty"`
		Rival        *restorePoint `json:"rival,omitempty"`
		Superseded   bool          `json:"superseded,omitempty"`
		SpentRestore string        `json:"spentRestore,omitempty"`
	}
)

// records are the files under _holdfast, by path.
type records map[string]record

func historyFolder(dir, namespace, name string) string {
	return cleanPath(dir) + "/_holdfast/" + namespace + "/" + name + ".runs/"
}

func (h *records) put(path string, r record) {
	if *h == nil {
		*h = records{}
	}
	(*h)[cleanPath(path)] = r
}

func (h *records) write(w write) {
	r := w.Record
	h.put(historyFolder(w.CheckpointDir, r.Namespace, r.Name)+w.Entry, r)
	if r.SeeAlso = w.CheckpointDir; w.MovedFrom != "" {
		h.put(historyFolder(w.MovedFrom, r.Namespace, r.Name)+w.Entry, r)
	}
}

// mark keeps the first release's marker as the oldest record.
func (h *records) mark(m marker) {
	h.put(historyFolder(m.CheckpointDir, m.Namespace, m.Name)+"0", m.record)
}

// in returns the records in a folder, the newest first.
func (h *records) in(folder string) (found []record) {
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(*h))) {
		if strings.HasPrefix(path, folder) {
			found = append(found, (*h)[path])
		}
	}
	return found
}

// Recorded reports whether there is a record at a path.
func (s *Storage) Recorded(path string) bool {
	_, found := s.history[cleanPath(path)]
	return found
}

// lastRun returns the latest record of a name that counts, or nil.
func (s *Storage) lastRun(q readHistory, name string) (last *record) {
	consider := func(newestFirst []record) (seeAlso string) {
		for _, r := range newestFirst {
			if r.Name == name && (!r.Tentative || s.search(r.search).Newest != nil) {
				if last == nil || r.Time.After(last.Time) {
					last = &r
				}
				return r.SeeAlso
			}
		}
		return ""
	}
	consider(q.Left)
	for i, dirs := 0, slices.Clone(q.CheckpointDirs); i < len(dirs); i++ {
		next := consider(s.history.in(historyFolder(dirs[i], q.Namespace, name)))
		if next != "" && !slices.Contains(dirs, next) {
			dirs = append(dirs, next)
		}
	}
	return last
}

func (s *Storage) follow(r *record) *prior {
	if r == nil {
		return nil
	}
	p := &prior{JobID: r.JobID, Time: r.Time, Newest: s.search(r.search).Newest, SpentRestore: r.SpentRestore}
	if base := r.Base; base != nil && !r.PastBase {
		stoppedElsewhere := p.Newest != nil && base.JobID == r.JobID && base.ID > p.Newest.ID
		if p.Newest == nil || p.Newest.WhileRunning && r.KeepsCheckpoints || stoppedElsewhere {
			p.Newest = base
		}
	}
	p.NotFound = r.PastBase && p.Newest == nil
	return p
}

func (p *prior) hasState() bool { return p != nil && (p.Newest != nil || p.NotFound) }

func (p *prior) overtakes(other *prior) bool {
	reached := other.Time
	if other.Newest != nil {
		reached = other.Newest.Time
	}
	return p.JobID != other.JobID && p.Newest != nil && p.Newest.Time.After(reached)
}

func (s *Storage) readHistory(q readHistory) *prior {
	own := s.follow(s.lastRun(q, q.Name))
	best := own
	for _, name := range q.Namesakes {
		switch found := s.follow(s.lastRun(q, name)); {
		case !found.hasState():
		case !best.hasState(), best != own && found.overtakes(best):
			best = found
		case found.overtakes(best):
			best.Rival = found.Newest
		}
	}
	if start, ok := s.Snapshot(q.Initial); ok && best != nil && best.Newest != nil {
		newest, _ := s.Snapshot(cmp.Or(best.Rival, best.Newest).Path)
		best.Superseded = start.Path == newest.Path || start.Time.After(newest.Time)
	}
	return best
}
