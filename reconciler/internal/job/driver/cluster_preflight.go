package driver

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/render"
	"github.com/holdfast-operator/holdfast/reconciler/internal/ha"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/helperpod"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/podtemplate"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/redact"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// SkipPreflight says how to turn preflight off.
const SkipPreflight = "set " + string(settings.Prefix) + "holdfast.preflight.enabled to false"

// CheckPlacement keeps a job from being stopped for a spec that cannot even be rendered.
func (c cluster) CheckPlacement(j view.Job, wanted *settings.Resolved) outcome.Outcome {
	if _, err := c.Draft(j, wanted); err != nil && !wanted.Suspended() {
		return cannotRender(err)
	}
	return outcome.Outcome{}
}

// Preflight asks for a dry run of the new cluster, and then has its new images pulled and the plugin tested.
func (c cluster) Preflight(
	j view.Job, t view.Target, wanted *settings.Resolved,
) (record.Record, outcome.Outcome, action.Requests) {
	draft, _ := c.Draft(j, wanted) // CheckPlacement has reported any error.
	trial := imageTrial{cluster: draft, images: draft.Images()}
	deployed, err := c.Draft(j, j.Deployed)
	if err == nil {
		if hold := missingClaim(j, t, deployed); !hold.IsZero() {
			return j.Record, hold, action.Requests{}
		}
		present := deployed.Images()
		trial.images = slices.DeleteFunc(trial.images, func(i render.Image) bool { return slices.Contains(present, i) })
	}
	trial.testsPlugin = needsPluginTest(j, t, draft, deployed)
	if j.Answers.DryRun != nil {
		return judgeDryRun(j, wanted, trial)
	}
	dryRun := &view.DryRun{Cluster: draft, HA: newExternalHA(j, wanted)}
	if trial.needsPod() {
		name := j.Resource.GetName() + "-" + v1beta1.HelperPull
		dryRun.PullPod = trial.pod(j, draft, render.Helper{Owner: j.Resource, Name: name})
	}
	return j.Record, preflightRuns(""), action.Requests{DryRun: dryRun}
}

// newExternalHA returns where a spec keeps its HA data, if that is in an external store which the deployed cluster
// does not use in the same way. Every start goes to that store first, so a stopped job stays down until it answers.
func newExternalHA(j view.Job, wanted *settings.Resolved) *ha.Place {
	store, _ := wanted.HA().External()
	changed := func(key flinkconf.Key) bool { return wanted.Option(key) != j.Deployed.Option(key) }
	if j.Deployed.HA() == store.Kind && !slices.ContainsFunc(append(store.PlaceKeys(), store.Credentials), changed) {
		return nil
	}
	return j.NewHAPlace(wanted)
}

func judgeDryRun(
	j view.Job, wanted *settings.Resolved, trial imageTrial,
) (_ record.Record, hold outcome.Outcome, asked action.Requests) {
	found := *j.Answers.DryRun
	switch {
	case len(found.Faults) > 0:
		return j.Record, PreflightFailed(outcome.Scrub(strings.Join(found.Faults, "; "), wanted)), asked
	case found.PullRefused != "":
		found.Doubts = append(slices.Clip(found.Doubts), "its images were not pulled: "+found.PullRefused)
	case trial.needsPod():
		if j.Record, hold, asked = pull(j, wanted, trial); !hold.IsZero() {
			return j.Record, hold, asked
		}
	}
	if found.Err != nil {
		var timing action.Requests
		j.Record, timing = helperpod.Track(j, action.Preflight, v1beta1.HelperPull, pullSubject(j))
		cause := outcome.ScrubNetwork(found.Err.Error(), wanted)
		if helperpod.Age(j, j.Record.Preflight) >= wanted.Job.GracePeriod {
			return j.Record, PreflightFailed(cause), asked.And(timing)
		}
		return j.Record, preflightRuns(cause), asked.And(timing)
	}
	if len(found.Doubts) > 0 {
		asked = asked.And(doubt(outcome.Scrub(strings.Join(found.Doubts, "; "), wanted)))
	}
	return j.Record, outcome.Outcome{}, asked
}

// missingClaim holds the restart of a job whose JobManager keeps state in its container, though the spec puts that
// on a claim. The rules go by the spec, and not every operator gives a JobManager [flinkconf.MountedClaims].
func missingClaim(j view.Job, t view.Target, deployed render.Cluster) outcome.Outcome {
	d, next := j.Seen.Cluster.Deployment, j.Plan(t)
	carriesState := !next.Chosen && plan.KeepsState(t.To, j.Record.State)
	if d == nil || !j.Seen.Live || !carriesState {
		return outcome.Outcome{}
	}
	folders := []string{t.SavepointDir()}
	if next.Stop != plan.Savepoint {
		folders = []string{j.Deployed.Option(flinkconf.CheckpointDir), j.Deployed.Option(flinkconf.HAStorageDir)}
	}
	for _, folder := range folders {
		file, local := podtemplate.LocalPath(folder)
		_, volume, _ := podtemplate.Mount(&deployed.Deployment.Spec.Template.Spec, file)
		if !local || volume.PersistentVolumeClaim == nil {
			continue
		}
		claim := volume.PersistentVolumeClaim.ClaimName
		if !slices.ContainsFunc(d.Volumes, func(v corev1.Volume) bool {
			return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim
		}) {
			return PreflightFailed(fmt.Sprintf("the running JobManager was started without the claim %q, "+
				"so its part of the state at %s would go with its pod. "+
				"Point %s at object storage, under upgradeMode: savepoint",
				claim, redact.URLs(folder), flinkconf.SavepointDir.In(j.Deployed.Version)))
		}
	}
	return outcome.Outcome{}
}

func doubt(what string) action.Requests {
	return action.Send(outcome.Warn(outcome.EventPreflightDoubt, "The upgrade goes ahead, though "+what))
}

func preflightRuns(cause string) outcome.Outcome {
	message := "Trying out the new spec, while the job runs on"
	if cause != "" {
		message += ". Retrying after " + cause
	}
	return outcome.Waiting(v1beta1.ReasonPreflight, message)
}

// PreflightFailed holds a spec that cannot start.
func PreflightFailed(cause string) outcome.Outcome {
	return outcome.Stall(v1beta1.ReasonPreflightFailed,
		"The new spec cannot start, so the job is left as it is: "+cause+
			". The upgrade goes on once the cause or the spec is corrected; to go on regardless, "+SkipPreflight)
}
