package model

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// notAddressable is the path that Flink reports for a checkpoint kept in the JobManager's memory.
const notAddressable = "<checkpoint-not-externally-addressable>"

// Snapshot is a checkpoint or a savepoint.
type Snapshot struct {
	Path      string
	JobID     string
	ID        int64
	Savepoint bool
	// WhileRunning is set for a savepoint that the job ran on from. It commits nothing: the output up
	// to it stays in a transaction, which is lost unless the same job completes a later snapshot.
	WhileRunning bool
	Time         time.Time
	// Records is the state: how many records the job had counted.
	Records int64
	// Backend is the only state backend that can read it. It is empty for a canonical savepoint.
	Backend string
}

// Storage is the file system that holds snapshots, job results and histories. The zero value is empty.
type Storage struct {
	// FoldersAreFiles is how SeaweedFS looks through Flink's Presto plugin: only a metadata file can be restored from.
	FoldersAreFiles bool

	// Unreadable fails every look-up. Flink itself still gets through.
	Unreadable bool

	// OnlyFlinkHasAccess fails every look-up that does not go through Flink, as under an assumed role.
	OnlyFlinkHasAccess bool

	history   records
	snapshots map[string]Snapshot
	results   map[string]bool
	// sqlPlans are the queries that compiled plans hold, by path.
	sqlPlans map[string]string
	serial   int
	// apps are all that keep their state here.
	apps []*App
}

// Snapshot returns what a job would restore from path.
func (s *Storage) Snapshot(path string) (Snapshot, bool) {
	snapshot, ok := s.snapshots[cleanPath(path)]
	return snapshot, ok
}

// Snapshots returns all that is stored, by path.
func (s *Storage) Snapshots() []Snapshot {
	return slices.SortedFunc(maps.Values(s.snapshots), func(a, b Snapshot) int {
		return strings.Compare(a.Path, b.Path)
	})
}

// Put stores a snapshot, over any other at its path.
func (s *Storage) Put(snapshot Snapshot) {
	if s.snapshots == nil {
		s.snapshots = map[string]Snapshot{}
	}
	snapshot.Path = cleanPath(snapshot.Path)
	s.snapshots[snapshot.Path] = snapshot
}

// Remove deletes the snapshot at path.
func (s *Storage) Remove(path string) { delete(s.snapshots, cleanPath(path)) }

// restorable returns the snapshot that Flink finds at a path, or why it finds none.
func (s *Storage) restorable(path string) (_ Snapshot, failure string) {
	snapshot, ok := s.Snapshot(path)
	switch {
	case !ok:
		return Snapshot{}, notInStorage(path)
	case s.FoldersAreFiles && !strings.HasSuffix(path, "/_metadata"):
		return Snapshot{}, "AmazonS3Exception: The specified key does not exist."
	default:
		return snapshot, ""
	}
}

// holds reports whether the files of a snapshot are still there.
func (s *Storage) holds(snapshot Snapshot) bool {
	_, ok := s.Snapshot(snapshot.Path)
	return ok || snapshot.Path == notAddressable
}

func (s *Storage) putResult(path string) {
	if s.results == nil {
		s.results = map[string]bool{}
	}
	s.results[path] = true
}

// newID returns 32 hex digits that look random, and are the same on every run.
func (s *Storage) newID() string {
	s.serial++
	sum := sha256.Sum256([]byte(strconv.Itoa(s.serial)))
	return hex.EncodeToString(sum[:16])
}

// cleanPath spells a path as Flink reports it.
func cleanPath(path string) string {
	path = strings.TrimSuffix(strings.TrimSuffix(path, "/_metadata"), "/")
	return strings.Replace(path, ":///", ":/", 1)
}

// notInStorage is what Flink says of a path that has no snapshot.
func notInStorage(path string) string {
	return "Cannot find checkpoint or savepoint file/directory '" + path + "' on file system"
}
