package model_test

import (
	"time"

	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// mistypePath asks for a restore from where there is nothing, and then corrects that to the latest state.
func (u *user) mistypePath() {
	if u.resource == nil || !u.resource.Status.State.EverRan {
		return
	}
	path := pick(u, "s3://state/", "file:///opt/") + "savepoint-typo-" + u.token() // Only the first can be checked.
	u.tryPath(path)
}

// restoreFromOwnCheckpoint names a snapshot that the running job may delete at any moment.
func (u *user) restoreFromOwnCheckpoint() {
	if path := u.settling.newest(); u.resource != nil && path != "" {
		u.tryPath(path)
	}
}

func (u *user) tryPath(path string) {
	u.tell("  %s", path)
	u.audit.allowStartFrom(path)
	u.restoreFrom(path)
	u.For(u.duration())
	u.apply(Annotate(api.AnnotationRestoreFrom, ""))
	u.restoreFrom("latest")
}

// saveAndLose has the job go away while its newest snapshot is a savepoint that it ran on from.
func (u *user) saveAndLose() {
	name := "manual-" + u.token()
	u.snapshots.request(name, api.SnapshotSavepoint)
	u.Within(20*time.Second, func() bool {
		return u.snapshots.byName[name] != nil && u.snapshots.byName[name].Status.State.Final()
	})
	u.perform(losses)
}

// losses are the ways in which a job goes away.
var losses = []choice{
	{"delete and create again", byUser((*user).recreate)},
	{"HA data is lost, and the JobManager crashes", func(s *sequence) {
		s.inject.loseHAData()
		_ = s.job.CrashJobManager(ctx) // There may be none.
	}},
	{"the job fails", func(s *sequence) {
		s.settling.excuse(api.ReasonJobFailed)
		_ = s.job.Fail(ctx, "java.io.IOException: broken")
	}},
}
