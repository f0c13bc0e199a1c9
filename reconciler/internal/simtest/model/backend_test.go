package model_test

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

func (u *user) changeBackend() {
	u.apply(Option(stateBackend, pick(u, "rocksdb", "rocksdb", "hashmap")))
}

// backendOfState returns the only backend that can read the job's newest state, or "" if any can.
func (s *settling) backendOfState() (backend string) {
	path := s.newest()
	if path == "" && s.resource != nil && s.resource.Status.State.Base != nil {
		path = s.resource.Status.State.Base.Path // The audit has lost track, and the user reads the status.
	}
	s.WithStorage(func(storage *model.Storage) {
		snapshot, _ := storage.Snapshot(path)
		backend = snapshot.Backend
	})
	return backend
}

var advisedBackend = regexp.MustCompile(`Run the job on (\w+), then change the backend`)

// backendToRunOn returns the backend that the status or the state calls for, or "" if any will do.
func (s *settling) backendToRunOn() string {
	if advice := advisedBackend.FindStringSubmatch(s.describe()); advice != nil {
		return cmp.Or(s.backendOfState(), advice[1])
	}
	return s.backendOfState()
}

// restoredUnderOtherBackend reports whether the job fails on state that the user had it restored from.
// Holdfast does not know which backend wrote a path, or the state of an earlier resource.
func (s *settling) restoredUnderOtherBackend() bool {
	return s.manifest.Annotations[api.AnnotationRestoreFrom] != "" &&
		strings.Contains(readyOf(s.resource.Status.Conditions).Message, "a different StateBackend")
}
