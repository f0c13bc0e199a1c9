package operation

import (
	"fmt"
	"slices"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/runrecord"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/state"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/target"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/spent"
)

// Start puts the recorded run in place, once nothing that outlives the resource says otherwise.
func Start(j view.Job, t view.Target) (record.Record, action.Result) {
	d := driver.Of(j.Subject)
	if uid := j.Record.Operation.CurrentFor; uid != "" && uid != j.Resource.GetUID() {
		j.Record.Run.MayHaveRun = true // The resource that this status was copied from may have made the start.
		return j.Record, action.Goto(v1beta1.PhaseTearingDown)
	}
	if last := j.Seen.LastStatus; last != nil && d.Traits().RunsJob {
		for _, digest := range slices.Backward(last.Spent) {
			spent.AddDigest(&j.Record.Deployed, digest)
		}
		const message = "Removing the last status of the earlier resource of this name"
		return j.Record, action.Do(action.RemoveLastStatus{}, v1beta1.ReasonStarting, message)
	}
	j.Record.History.LastStatusLeft = false

	rec, unrecorded, asked := state.RecordStart(j)
	if !unrecorded.IsZero() {
		return rec, action.Report(unrecorded).After(asked)
	}
	rec, result := d.Start(j.With(rec), t)
	return rec, result.After(asked)
}

// beginStart records a new run under the target.
func beginStart(j view.Job, t view.Target, source v1beta1.StateSource) (record.Record, action.Result) {
	d, fromHA := driver.For(j.Resource, t.To.Spec), source == v1beta1.SourceHAData
	if j.Record.Operation.Type != v1beta1.OperationRecover {
		j.Record.Run.Retries, j.Record.Deployed.ReleasedAt = 0, record.Stamp(j.Now)
	}
	j.Record.Run = driver.WithPlugin(j, t, newRun(j, t, source))
	j.Record.Progress().Guarded(fromHA)
	if !fromHA && d.Traits().RunsJob {
		// Under its old id the job would number its checkpoints afresh, and overwrite the old ones.
		j.Record.Job.JobID, j.Record.State.CheckpointDir = d.NewJobID(j, t), ""
		j.Record.Progress().RunsFromBase()
	}
	j.Record.Stable = false
	j, recorded := target.Record(j, t)
	j.Record.Operation.RestoreFrom, j.Record.Operation.SavepointFailures = "", v1beta1.Failures{}
	j.Record.Operation.CurrentFor = j.Resource.GetUID()
	result := action.Goto(v1beta1.PhaseStarting).After(action.Send(recorded...))
	if !d.Traits().RunsJob {
		j.Record.Job = v1beta1.JobStatus{}
		return j.Record, result
	}

	j.Record.Job.StartTime = ""
	rec, changed := j.WithJobState(v1beta1.JobReconciling)
	rec = runrecord.Begin(j.With(rec))
	message := fmt.Sprintf("Starting %s from %s", jobName(rec.Job.JobID), plan.Origin(source, rec.State.Base))
	result.Requests = result.And(action.Send(changed...), action.Send(outcome.Note(outcome.EventSubmit, message)))
	return rec, result
}

func newRun(j view.Job, t view.Target, source v1beta1.StateSource) v1beta1.Run {
	fromHA := source == v1beta1.SourceHAData
	hadChangelog := j.Deployed != nil && j.Deployed.Changelog()
	run := v1beta1.Run{
		ID: j.NewID, StartedAt: record.Stamp(j.Now), Source: source, Retries: j.Record.Run.Retries,
		Defaults:          t.To.Defaults(),
		Changelog:         driver.For(j.Resource, t.To.Spec).Traits().RunsJob && (t.To.Changelog() || hadChangelog),
		MayRunSeveralJobs: !fromHA && plan.MayRunSeveralJobs(t.To, j.Record.State),
		ZooKeeperRoot:     state.NextHARoot(j, t, fromHA),
	}
	if len(t.To.VertexParallelism()) > 0 {
		run.Scaling.Stage = v1beta1.ScalingUnchecked
	}
	return run
}

func jobName(id v1beta1.JobID) string {
	if id == "" {
		return "the application"
	}
	return "job " + string(id)
}
