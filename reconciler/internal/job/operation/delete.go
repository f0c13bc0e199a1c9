package operation

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/helperpod"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/runrecord"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/snapshots"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/state"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/target"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/redact"
)

// recordTimeout is how long a deletion waits for its last record. In a namespace that is going, no pod can write it.
const recordTimeout = 30 * time.Second

// Delete removes the cluster and its HA data. Checkpoints and savepoints stay in storage.
// No gate judges the spec, so no fault in it can hold the finalizer.
func Delete(phases Phases, j view.Job) (view.Job, action.Result) {
	d, deployment := driver.Of(j.Subject), j.Seen.Cluster.Deployment
	orphaned := slices.Contains(j.Resource.GetFinalizers(), metav1.FinalizerOrphanDependents) ||
		deployment != nil && !deployment.Ours
	if j.Deployed == nil || orphaned || d.Gone(j) {
		return j, action.Do(letGo(j), v1beta1.ReasonTearingDown, "Releasing the resource")
	}
	if rec, hold := d.HoldDeletion(j); !hold.IsZero() {
		return j.With(rec), action.Report(hold)
	}

	var opened action.Requests
	if op := &j.Record.Operation; op.Type != v1beta1.OperationDelete {
		message := "The resource is being deleted, with its " + d.Traits().Parts
		opened = action.Send(outcome.Note(outcome.EventCleanup, message))
		op.Type, op.StartedAt, op.SavepointFailures = v1beta1.OperationDelete, record.Stamp(j.Now), v1beta1.Failures{}
		if op.Phase != v1beta1.PhaseSavepointing {
			j.Record.Enter(v1beta1.PhasePending)
		}
	}
	// The newest spec has the say, because the option is often set just before the deletion.
	// The windows of a blue/green deployment's standby side stay open on the active one.
	t := target.Suspending(j)
	t.To = new(*t.To)
	t.To.Job.DrainOnDeletion = j.Wanted().Job.DrainOnDeletion && !j.IsStandby()

	rec, result := stopForDeletion(j, t)
	return phases.run(j.With(rec), t, result.After(opened))
}

// stopForDeletion tries for a last savepoint, if the spec asks for one. It gives up in the end, since a deletion must.
func stopForDeletion(j view.Job, t view.Target) (record.Record, action.Result) {
	// The time counts from the first step, so that an outage of the reconciler does not cost the savepoint.
	if scoped := j.Deployed.Scoped; helperpod.DeletionAge(j) >= scoped.CleanupTimeout-2*scoped.ProgressInterval {
		return deletionOverdue(j)
	}
	op, f := j.Record.Operation, j.Facts()
	savepointing, running := op.Phase == v1beta1.PhaseSavepointing, f.Cluster == plan.ClusterRunning
	wanted := j.Wanted().Job.SavepointOnDeletion && driver.Of(j.Subject).Traits().RunsJob
	possible := op.SavepointFailures.Count < view.SavepointAttempts && t.SavepointDir() != ""
	tearDown := action.Goto(v1beta1.PhaseTearingDown)
	switch {
	case !wanted, !savepointing && op.Phase != v1beta1.PhasePending:
	case savepointing && (running || f.State.Progress == v1beta1.ProgressNone):
		return AwaitSavepoint(j, t)
	case possible && running:
		return beginSavepoint(j, t)
	case possible && (awaitsRetry(j) || f.Cluster == plan.ClusterUnreachable && mayYetAnswer(j)):
		const message = "Waiting for the job, to take a savepoint before it is deleted"
		return j.Record, action.Report(outcome.Waiting(v1beta1.ReasonSavepointing, message))
	case f.MayHaveRun && f.State.Progress != v1beta1.ProgressNone && !j.Deployed.Suspended():
		const message = "No savepoint could be taken before the deletion. Retained checkpoints stay in storage"
		tearDown.Requests = action.Send(outcome.Warn(outcome.EventSavepointError, message))
	}
	return j.Record, tearDown
}

// deletionOverdue lets the resource go. Kubernetes then collects the cluster, and the sweep its HA data.
// A job that Kubernetes would not collect is stopped first, however long that takes.
func deletionOverdue(j view.Job) (record.Record, action.Result) {
	d := driver.Of(j.Subject)
	if rec, removal, remains := d.TakeDown(j); remains && d.Traits().OutlivesResource {
		if rec.Phase() == v1beta1.PhaseSavepointing {
			removal.Requests = removal.And(action.Send(outcome.Warn(outcome.EventSavepointError,
				"No savepoint could be taken in time before the deletion. Retained checkpoints stay in storage")))
		}
		return rec, removal.In(v1beta1.PhaseTearingDown)
	}
	message := fmt.Sprintf("Its %s did not go within %s, and the resource is released%s",
		d.Traits().Parts, j.Deployed.Scoped.CleanupTimeout, whereStateStays(j))
	return j.Record, removeFinalizer(j, outcome.Warn(outcome.EventCleanup, message))
}

// release ends a deletion whose cluster is gone.
func release(j view.Job, t view.Target) (record.Record, action.Result) {
	if j.Seen.HA.Presence == plan.Unknown {
		return j.Record, action.Report(state.Blocked(j, t, plan.StateUnknown))
	}
	if snapshots.Registering(j) {
		const message = "Creating a FlinkStateSnapshot for the last savepoint"
		return j.Record, action.Report(outcome.Waiting(v1beta1.ReasonTearingDown, message))
	}
	rec, unrecorded, asked := state.UpdateHistory(j)
	if j.Record = rec; unrecorded && awaitsRecord(j) {
		const message = "Recording in the job's history where its state is"
		return rec, action.Report(outcome.Waiting(v1beta1.ReasonTearingDown, message)).After(asked)
	}
	if removal := removeHAData(j, t); !removal.Outcome.IsZero() {
		return rec, removal.After(asked)
	}
	if unrecorded {
		warning := outcome.Warn(outcome.EventStorageUnreadable, "The job's history could not be brought up to date, "+
			"so another Kubernetes cluster may not find its newest state"+whereStateStays(j))
		asked = asked.And(action.Send(warning.Sent(outcome.AfterAction)))
	}
	message := "The resource goes, with its " + driver.Of(j.Subject).Traits().Parts + whereStateStays(j)
	return rec, removeFinalizer(j, outcome.Note(outcome.EventCleanup, message)).After(asked)
}

// removeFinalizer lets the resource go, and sends a last event once it has.
func removeFinalizer(j view.Job, last outcome.Event) action.Result {
	result := action.Do(letGo(j), v1beta1.ReasonTearingDown, last.Message)
	return result.After(action.Send(last.Sent(outcome.AfterAction)))
}

// letGo leaves the last status behind. Only a deletion that is overdue goes on if that fails.
func letGo(j view.Job) action.RemoveFinalizer {
	last := runrecord.LastStatus(j)
	if last == nil {
		return action.RemoveFinalizer{}
	}
	age := j.Now.Sub(j.Resource.GetDeletionTimestamp().Time)
	return action.RemoveFinalizer{
		LastStatus: last.ConfigMap(j.Resource, j.Now), Overdue: age >= j.Deployed.Scoped.CleanupTimeout,
	}
}

// awaitsRecord reports whether a deletion still waits for its last record. A first pod that exists also gets the time
// that a node may take to appear.
func awaitsRecord(j view.Job) bool {
	request, timeout := j.Record.Lookup, recordTimeout
	exists := slices.ContainsFunc(j.Seen.Cluster.Helpers, func(h view.Helper) bool { return h.Name == request.Pod })
	if exists && request.Failures.Count == 0 {
		timeout += helperpod.SchedulingTimeout
	}
	return helperpod.DeletionAge(j) < timeout
}

// whereStateStays is for the log, which is all that is left of a deleted resource.
func whereStateStays(j view.Job) string {
	switch known := j.Record.State; {
	case known.Progress == v1beta1.ProgressNone && known.Base != nil:
		return ". The job's newest state is " + redact.URLs(known.Base.Path)
	case known.HACheckpoint != nil && j.Record.Phase() == v1beta1.PhaseStopped:
		return ". The job's newest state is " + redact.URLs(known.HACheckpoint.Path)
	case known.Progress != v1beta1.ProgressNone && j.Record.KeepsState():
		usual := j.Deployed.Option(flinkconf.CheckpointDir) + "/" + string(j.Record.Job.JobID)
		folder := redact.URLs(cmp.Or(known.CheckpointDir, usual))
		return ". The job's last checkpoint is the highest chk-N under " + folder
	default:
		return ""
	}
}
