package model_test

import (
	"slices"
	"strings"
	"time"

	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// settling ends a sequence. It tells a stall that has a cause from one that has none, and finds the way out.
type settling struct {
	*world
	// user takes the advice of a stall.
	user *user
	// excused are the stalls that something in the sequence has given cause for.
	excused []api.Reason
	// lostHAData is set once the job has lost any.
	lostHAData bool
	// revertedRestore is set once a spent restore-from has come back, perhaps over a request that was yet to be seen.
	revertedRestore bool
}

// cannotSavepoint reports a stateless job that has lost HA data. It is not restarted, as that would empty it.
func (s *settling) cannotSavepoint() bool {
	return s.lostHAData && s.resource.Status.Deployed != nil && s.resource.Status.Deployed.UpgradeMode == Stateless
}

func (s *settling) excuse(reasons ...api.Reason) { s.excused = append(s.excused, reasons...) }

// conclude requires the job at the wanted spec, or a stall with a cause, and then a way out of that.
func (s *settling) conclude() {
	for range 6 {
		s.reconciler.upAt = 0
		s.reconciler.wake()
		s.Advance(tick)
		s.Await("the job at its spec, or a stall with a cause", func() bool { return s.arrived() || s.explained() })
		if s.arrived() {
			if s.quiesce(); s.arrived() {
				return
			}
			continue
		}
		stall := s.reason()
		s.takeAdvice()
		s.Within(2*time.Minute, func() bool { return s.reason() != stall && s.reason() != "" })
	}
	s.fail("there is no way out: %s", s.describe())
}

// explained reports whether the status names a state that does not pass, and that has a cause.
func (s *settling) explained() bool {
	reason, stalled := s.outcome()
	defect := defects[s.manifest.Spec.Image]
	switch {
	case reason == api.ReasonJobFinished: // The user may have aborted the restore that followed.
		return slices.Contains(s.excused, reason)
	case !stalled:
		return false
	case slices.Contains([]api.Reason{
		api.ReasonPodFailed, api.ReasonJobFailed, api.ReasonPreflightFailed, api.ReasonSubmissionFailed,
	}, reason) && defect != model.Sound:
		return true
	case reason == api.ReasonJobFailed && s.restoredUnderOtherBackend(), s.leftAtMistypedPath():
		return true
	case (reason == api.ReasonSavepointFailed || reason == api.ReasonCheckpointsFailing) && s.cannotSavepoint():
		return true
	case reason == api.ReasonUpgradeBlocked && strings.Contains(s.describe(), "Meanwhile: The job has been failing"):
		return slices.Contains(s.excused, api.ReasonJobFailed) || slices.Contains(s.excused, reason)
	case reason == api.ReasonSavepointFailed: // Its path went with its JobManager.
		return !s.searchesStorage() && s.resource.Status.JobStatus.State == api.JobReconciling
	case reason == api.ReasonStateRewound: // The audit says whether that was Flink's doing.
		return s.wentBack()
	case reason == api.ReasonNoRestorePoint:
		return s.newest() == "" || !s.searchesStorage() || s.askedForLatestOfNothing()
	default:
		return reason == api.ReasonSpecRefused || reason == api.ReasonRolledBack || slices.Contains(s.excused, reason)
	}
}

func (s *settling) leftAtMistypedPath() bool {
	base := s.resource.Status.State.Base
	return s.revertedRestore && base != nil && strings.Contains(base.Path, "savepoint-typo")
}

// askedForLatestOfNothing reports whether restore-from: latest names a job that has no snapshot,
// as when the job was deleted between an empty start and its first record.
func (s *settling) askedForLatestOfNothing() (nothing bool) {
	status := s.resource.Status
	s.WithStorage(func(storage *model.Storage) {
		nothing = !slices.ContainsFunc(storage.Snapshots(), func(a model.Snapshot) bool {
			return a.JobID == string(status.JobStatus.JobID)
		})
	})
	return nothing && status.State.Base == nil && len(s.user.restores) > 0 &&
		s.user.restores[len(s.user.restores)-1] == "latest"
}

// wentBack reports whether the present job has ever started from less than it had checkpointed.
func (s *settling) wentBack() bool {
	var durable int64
	return slices.ContainsFunc(s.job.Attempts(), func(a model.Attempt) bool {
		if a.JobID != string(s.resource.Status.JobStatus.JobID) {
			return false
		}
		back := a.First <= durable
		durable = max(durable, a.Durable)
		return back
	})
}

func (s *settling) searchesStorage() bool { return s.reconciler.searchImage != "" }

// newest returns the path of the job's newest state, or "" if it has none that the user wants.
func (s *settling) newest() (path string) {
	s.job.WithAudit(func(a *model.Audit) { path = a.Newest() })
	if path == "" || s.manifest.Spec.Job.UpgradeMode == Stateless {
		return ""
	}
	s.WithStorage(func(storage *model.Storage) {
		if _, kept := storage.Snapshot(path); !kept { // The audit does not follow a job while a stateless spec is held.
			path = slices.MaxFunc(storage.Snapshots(), func(a, b model.Snapshot) int {
				return a.Time.Compare(b.Time)
			}).Path
		}
	})
	return path
}

// takeAdvice does what a stall asks for. It gives up no state.
func (s *settling) takeAdvice() {
	s.tell("take the advice: %s", s.describe())
	if s.reason() == api.ReasonJobFinished {
		s.user.restoreFrom(s.user.source())
		return
	}
	if reason := s.reason(); reason == api.ReasonPriorStateFound || reason == api.ReasonNoRestorePoint ||
		reason == api.ReasonSavepointFailed || s.leftAtMistypedPath() {
		needsPath := !strings.Contains(s.describe(), `"latest"`)
		s.apply(Annotate(api.AnnotationRestoreFrom, ""))
		s.Advance(tick)
		switch path := s.newest(); {
		case reason == api.ReasonPriorStateFound && !needsPath, s.leftAtMistypedPath():
			s.user.restoreFrom("latest")
		case path == "":
			s.audit.allowStartFrom("")
			s.user.restoreFrom("empty")
		default:
			s.user.restoreFrom(path)
		}
		return
	}
	if backend := s.backendToRunOn(); backend != "" {
		Option(stateBackend, backend)(s.manifest)
	}
	s.apply(Mode(Savepoint), withHA, Option(savepointDir, "s3://state/savepoints"), Restart)
	s.user.release()
}
