// Package health says how a deployed job is doing, whether its release is stable, and whether it needs a recovery.
package health

import (
	"cmp"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/fault"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/scaling"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/state"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/redact"
)

// Outcome says how a job is doing that should run and has no operation.
func Outcome(j view.Job, t view.Target) outcome.Outcome {
	if stuck := unrecoverable(j, t); !stuck.IsZero() {
		return stuck
	}
	d, jobState := driver.Of(j.Subject), j.Record.Job.State
	if looping := fault.CrashLoop(j); !looping.IsZero() && !jobState.Terminal() {
		return looping
	}

	switch running := jobState == v1beta1.JobRunning; {
	case running && j.Record.Run.Rewound:
		return outcome.Stallf(v1beta1.ReasonStateRewound, "Flink has taken the job back to older state, "+
			"and it runs on from there. Newer state may be under %s. "+
			"Set the annotation %s to its path; or, to accept the present state, change spec.restartNonce",
			redact.URLs(j.Record.State.CheckpointDir), v1beta1.AnnotationRestoreFrom)
	case !d.Traits().RunsJob && d.Working(j):
		return outcome.Healthy(v1beta1.ReasonClusterReady, "The session cluster is ready for jobs")
	case running && fault.KeepsFailing(j):
		return fault.Failing(j)
	case running:
		return cmp.Or(checkpointsStopped(j), scaling.Running(j))
	case jobState == v1beta1.JobFinished:
		return outcome.Healthy(v1beta1.ReasonJobFinished, "The job has finished"+j.JobsOfMain())
	case jobState == v1beta1.JobFailed:
		return failed(j, t)
	case j.Record.JobManager == v1beta1.JobManagerMissing && !j.Deployed.Job.RecoverDeployment:
		return outcome.Stallf(v1beta1.ReasonClusterMissing,
			"%s, and kubernetes.operator.jm-deployment-recovery.enabled is false. "+
				"Change spec.restartNonce to start the job again", d.Missing(j).Cause)
	default:
		return d.NotRunning(j)
	}
}

// unrecoverable says why a job that is down cannot be started again with its state, or is zero.
func unrecoverable(j view.Job, t view.Target) outcome.Outcome {
	if keepsStateOfSeveralJobs(j, t) {
		if cause := diagnose(j, t).Cause; cause != "" {
			return outcome.Stallf(v1beta1.ReasonNoRestorePoint, "%s. The application is not started again, "+
				"since its main() runs %d jobs and the state of only one can be carried. "+
				"To start them all empty, set upgradeMode: stateless", cause, j.Record.Run.Jobs)
		}
	}
	if s := j.Record.Job.State; s == v1beta1.JobRunning || s == v1beta1.JobFinished || s == v1beta1.JobFailed {
		return outcome.Outcome{}
	}
	obstacle := j.Plan(t).Obstacle
	// With the guard on, a JobManager that has no HA data will never get the job back.
	lockedOut := obstacle == plan.StateGone && driver.Refuses(j)
	if lockedOut || obstacle != plan.NoObstacle && j.Record.JobManager == v1beta1.JobManagerMissing {
		return state.Blocked(j, t, obstacle)
	}
	return outcome.Outcome{}
}

func failed(j view.Job, t view.Target) outcome.Outcome {
	next := "Correct the spec, or change spec.restartNonce to try again"
	if j.Deployed.Job.RestartFailed && j.Plan(t).Obstacle == plan.NoObstacle {
		next = "It is restarted after a delay that grows with each failure"
	}
	cause := cmp.Or(j.Record.Run.Failure, "the cause was not recorded")
	return outcome.Stallf(v1beta1.ReasonJobFailed, "The job failed: %s. %s", cause, next)
}
