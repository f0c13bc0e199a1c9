package takeover

import (
	"slices"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/render"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/helperpod"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/scaling"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/record"
)

// HandingBack reports whether the resource is to go back to the Apache operator now. An operation is finished first.
func HandingBack(j view.Job) bool {
	asked := v1beta1.IsHandedBack(j.Resource) && !j.Deleted() && !v1beta1.IsPaused(j.Resource)
	return asked && !j.Record.Committed() && Held(j).IsZero()
}

// Held returns what keeps the Apache operator from running the deployed spec, if a hand-back has been asked for.
func Held(j view.Job) outcome.Outcome {
	if !v1beta1.IsHandedBack(j.Resource) || j.Deployed == nil {
		return outcome.Outcome{}
	}
	if why := driver.Of(j.Subject).HandBackObstacle(j); why != "" {
		return outcome.Stall(v1beta1.ReasonHandBackBlocked, "The resource is not handed back yet: "+why)
	}
	return outcome.Outcome{}
}

// HandBack takes the next step in leaving the cluster as the Apache operator would have made it.
// After the action of the final step, the record is to be stored in that operator's form.
func HandBack(j view.Job) (_ record.Record, _ action.Result, final bool) {
	j.Record.Enter(record.Steady)
	j.Record = driver.Of(j.Subject).BeforeHandBack(j)
	var helpers []view.Object
	j.Record, helpers = helperpod.EndUnused(j, action.Requests{})

	result := action.Report(outcome.Waiting(v1beta1.ReasonHandingBack, "Handing back to the Apache operator"))
	cluster := j.Seen.Cluster
	config, _ := cluster.Find(view.KindConfigMap, render.ConfigMapName(j.Resource.GetName()))
	switch d := cluster.Deployment; {
	case len(helpers) > 0:
		result.Action = action.Delete{Objects: helpers}
	case config.Ours && (config.Guarded || config.StartsOnce):
		result.Action = action.SetGuard{
			RestorePath: j.Record.ApacheRestorePath(), JobManagers: driver.RunningJobManagers(cluster),
		}
	case d != nil && d.Ours && d.Stamped():
		ours, _ := cluster.ByOwner()
		ours = slices.DeleteFunc(ours, func(o view.Object) bool { return o.Kind == view.KindPod || o.UID == d.UID })
		disown := action.Disown{Deployment: d.Object, Objects: ours}
		if config.Ours && driver.FixedJobID(j) == "" {
			disown.JobID = j.Record.Job.JobID // The Apache operator follows only this id.
		}
		result.Action = disown
	default:
		j.Record, result.Action = leaveOverrides(j)
		result.Requests = action.Send(outcome.Note(outcome.EventHandedBack,
			"Handed back: the Apache operator may now be let act on this resource"))
		final = true
	}
	return j.Record, result, final
}

// leaveOverrides writes the deployed overrides where the Apache operator reads them.
// Without them, it would rescale the job to the parallelism in the spec.
func leaveOverrides(j view.Job) (record.Record, action.Action) {
	if j.Deployed == nil || !j.Deployed.Autoscaled() {
		return j.Record, nil
	}
	if j.Record.Autoscaler.Rescale.Stage == v1beta1.RescaleDecided {
		j.Record = scaling.Drop(j.Record)
	}
	configMap := render.ApacheAutoscalerState(j.Resource, j.Record.Autoscaler.Overrides)
	return j.Record, action.WriteAutoscalerState{ConfigMap: configMap}
}
