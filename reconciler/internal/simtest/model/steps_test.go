package model_test

import (
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// choice is something that a sequence may do. One that is listed twice is twice as likely.
type choice struct {
	name string
	do   func(*sequence)
}

func byUser(do func(*user)) func(*sequence) { return func(s *sequence) { do(s.user) } }

func injected(do func(*injector)) func(*sequence) { return func(s *sequence) { do(s.inject) } }

func editing(name string, edits ...Edit) choice {
	return choice{name, func(s *sequence) { s.apply(edits...) }}
}

// edits are what users do.
var edits = []choice{
	{"release a sound image", byUser((*user).release)},
	{"release a sound image", byUser((*user).release)},
	{"release a sound image in a mode", func(s *sequence) {
		s.apply(Mode(pick(s, Savepoint, LastState)))
		s.user.release()
	}},
	{"release a defective image", byUser((*user).releaseDefective)},
	{"release a defective image", byUser((*user).releaseDefective)},
	{"rescale", func(s *sequence) { s.apply(parallelism(3 - *s.manifest.Spec.Job.Parallelism)) }},
	editing("change restartNonce", Restart),
	editing("switch to savepoint mode", Mode(Savepoint)),
	editing("switch to last-state mode", Mode(LastState)),
	{"switch to stateless mode by mistake", byUser((*user).switchToStateless)},
	{"switch to stateless mode on purpose", func(s *sequence) {
		s.audit.allowStartFrom("")
		s.apply(Mode(Stateless), Annotate(api.AnnotationAllow, "state-discarded "+s.user.token()))
	}},
	editing("drop the mode", Mode("")),
	{"change the state backend", byUser((*user).changeBackend)},
	editing("take native savepoints", Option("kubernetes.operator.savepoint.format.type", "NATIVE")),
	editing("turn HA on", withHA),
	{"turn HA off", func(s *sequence) { s.settling.excuse(api.ReasonUpgradeBlocked); s.apply(noHA) }},
	{"change the operator's defaults", byUser((*user).changeDefaults)},
	editing("turn rollback on", Option(rollback, "true")),
	{"suspend or resume", byUser((*user).toggle)},
	{"suspend or resume", byUser((*user).toggle)},
	{"suspend, and then resume in a mode", func(s *sequence) {
		s.apply(Suspend)
		s.pause()
		s.apply(Resume, Mode(pick(s, Savepoint, LastState)))
	}},
	{"redeploy", func(s *sequence) { s.audit.allowStartFrom(s.oldSavepoint()); s.apply(redeploy(s.oldSavepoint())) }},
	{"restore from elsewhere", func(s *sequence) { s.user.restoreFrom(s.user.source()) }},
	{"restore from a mistyped path, and then from the latest", byUser((*user).mistypePath)},
	{"restore from the newest checkpoint's path, and then from the latest", byUser((*user).restoreFromOwnCheckpoint)},
	{"restore from the latest", func(s *sequence) { s.user.restoreFrom("latest") }},
	{"bring back a spent restore-from", byUser((*user).revertRestoreFrom)},
	{"bring back a spent allow", byUser((*user).revertAllow)},
	{"redeploy from a mistyped path, and then from the right one", byUser((*user).mistypeRedeploy)},
	{"make a mistake in the options, and revert it", byUser((*user).mistakeInOptions)},
	{"abort", func(s *sequence) {
		s.settling.excuse(api.ReasonAborted)
		s.apply(Annotate(api.AnnotationAbort, s.user.token()))
	}},
	{"the job fails, and then loses its JobManager", injected((*injector).failAndLoseJobManager)},
	{"the job finishes, loses its JobManager, and is restored", byUser((*user).finishAndLoseJobManager)},
	{"leave the checkpoint interval to the default for one release", byUser((*user).releaseWithoutInterval)},
	{"pause", func(s *sequence) { s.inject.during(s.user.setPaused) }},
	{"delete and create again", byUser((*user).recreate)},
	{"move to an empty Kubernetes cluster", byUser((*user).moveCluster)},
	{"restore an old backup, with its status", byUser((*user).restoreBackup)},
	{"change the checkpoint folder", func(s *sequence) { s.apply(s.user.otherFolder()) }},
	{"delete and create again in a long outage", byUser((*user).recreateInOutage)},
}

// faults are what happens to users.
var faults = []choice{
	{"the reconciler is down", func(s *sequence) { s.reconciler.kill(s.duration()) }},
	{"a call is to go wrong", injected((*injector).mishap)},
	{"a call is to go wrong", injected((*injector).mishap)},
	{"the reconciler is to be killed", func(s *sequence) {
		d := s.duration()
		mishap{"is killed at", true, pick(s, Refused, Unanswered), func(w *world) {
			w.reconciler.kill(d)
		}}.strike(s.world, 1+s.IntN(16))
	}},
	{"some calls fail", func(s *sequence) { s.inject.failCalls(func(Call) bool { return s.IntN(12) == 0 }) }},
	{"reads of HA data fail", func(s *sequence) {
		s.inject.failCalls(func(c Call) bool { return c.Verb == "get" && isHAName(c.Name) && s.IntN(3) == 0 })
	}},
	{"writes of the status fail", func(s *sequence) {
		s.inject.failCalls(func(c Call) bool { return c.Name == "status" && s.IntN(3) > 0 })
	}},
	{"the cache stands still", func(s *sequence) {
		s.freeze(s.duration(), []*client.Reader{&s.Cache.Resources, &s.Cache.Objects}[s.IntN(2):]...)
	}},
	{"the JobManager crashes", func(s *sequence) { _ = s.job.CrashJobManager(ctx) }}, // There may be none.
	{"the JobManager crashes", func(s *sequence) { _ = s.job.CrashJobManager(ctx) }},
	{"the job fails", func(s *sequence) {
		s.settling.excuse(api.ReasonJobFailed)
		_ = s.job.Fail(ctx, "java.io.IOException: broken")
	}},
	{"HA data is lost", injected((*injector).loseHAData)},
	{"HA data is lost", injected((*injector).loseHAData)},
	{"a pod is evicted", func(s *sequence) {
		s.inject.toOneOf(s.pods(), func(pod client.Object) error {
			return s.Evict(ctx, client.ObjectKeyFromObject(pod))
		})
	}},
	{"an object is deleted", func(s *sequence) {
		s.inject.toOneOf(slices.DeleteFunc(s.objects(), isHAData), func(obj client.Object) error {
			return s.Client.Delete(ctx, obj)
		})
	}},
	{"an object loses labels", injected((*injector).relabel)},
	{"a Service's selector is edited", injected((*injector).misdirect)},
	{"pods linger", func(s *sequence) { s.inject.troubled(&s.inject.troubles.PodsLinger) }},
	{"REST is unreachable", func(s *sequence) { s.inject.troubled(&s.inject.troubles.RESTUnreachable) }},
	{"tasks fail", func(s *sequence) { s.inject.troubled(&s.inject.troubles.Flink.TasksFail) }},
	{"checkpoints fail", func(s *sequence) { s.inject.troubled(&s.inject.troubles.Flink.CheckpointsFail) }},
	{"checkpoints hang", func(s *sequence) { s.inject.troubled(&s.inject.troubles.Flink.CheckpointsHang) }},
	{"savepoints fail", func(s *sequence) { s.inject.troubled(&s.inject.troubles.Flink.SavepointsFail) }},
	{"savepoints hang", func(s *sequence) { s.inject.troubled(&s.inject.troubles.Flink.SavepointsHang) }},
	{"stops fail after their savepoint", func(s *sequence) { s.inject.troubled(&s.inject.troubles.Flink.StopFails) }},
	{"nodes for helper pods take a minute to appear", injected((*injector).slowNodes)},
	{"other jobs have all the helper pods", injected((*injector).crowdOutHelpers)},
	{"the registry is down", func(s *sequence) { s.inject.during(s.SetRegistryDown) }},
	{"storage is unreadable", func(s *sequence) {
		s.inject.during(func(on bool) { s.WithStorage(func(storage *model.Storage) { storage.Unreadable = on }) })
	}},
}

var pluginFaults = []choice{{"a run is lost before it is seen", injected((*injector).crashUnseenRun)}}

func isHAData(obj client.Object) bool { return isHAName(obj.GetName()) }
