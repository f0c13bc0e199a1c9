package driver

import (
	"cmp"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/render"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/helperpod"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// imageTrial is what preflight's pod has to find out about a new cluster.
type imageTrial struct {
	cluster render.Cluster
	// images are those that the deployed cluster does not have.
	images      []render.Image
	testsPlugin bool
}

func (t imageTrial) needsPod() bool { return len(t.images) > 0 || t.testsPlugin }

// pod leaves the test out after an attempt has failed, so that the images are still pulled.
func (t imageTrial) pod(j view.Job, c render.Cluster, h render.Helper) *corev1.Pod {
	if t.testsPlugin && (j.Record.Preflight.Failures.Count == 0 || len(t.images) == 0) {
		return c.PluginTestPod(h, t.images, j.Image)
	}
	return c.PullPod(h, t.images)
}

func pullSubject(j view.Job) string { return strconv.FormatInt(j.Resource.GetGeneration(), 10) }

// pull has a helper pod pull the new images, and test the plugin. Only a failed pull holds the spec for long.
func pull(j view.Job, wanted *settings.Resolved, trial imageTrial) (record.Record, outcome.Outcome, action.Requests) {
	rec, pod, asked := helperpod.Run(j, helperpod.Task{
		Kind: action.Preflight, Purpose: v1beta1.HelperPull, Subject: []string{pullSubject(j)},
		Spec: wanted, Drafter: cluster{}, Pod: trial.pod,
	})
	j.Record = rec
	request := &j.Record.Preflight

	// A back-off would only hide the registry's own words.
	if pod != nil && pod.Fault.OfImage() && (request.Fault == "" || pod.Fault.Reason != "ImagePullBackOff") {
		request.Fault = outcome.Scrub(pod.Fault.String(), wanted)
	}
	overdue := helperpod.Overdue(j, *request, wanted)
	gotNoNode := pod != nil && !pod.Scheduled && request.Pod == ""
	givenUp := overdue || request.Failures.Count >= helperpod.Attempts || gotNoNode
	hopeless := overdue || pod != nil && pod.Fault.Lasting()
	switch {
	case request.Done:
	case pod != nil && pod.Pulled && pod.Ended && pod.Answers:
		*request = helperpod.Done(*request)
		rec, verdict := judgePluginTest(j, wanted, trial.cluster, pod)
		return rec, outcome.Outcome{}, asked.And(verdict)
	case pod != nil && pod.Pulled && !pod.Answers:
		if trial.testsPlugin {
			asked = asked.And(doubt("the plugin was not seen to load in its image: the pod for that could not be run"))
		}
		*request = helperpod.Done(*request)
	case request.Fault != "" && hopeless:
		return j.Record, PreflightFailed(request.Fault), asked
	case request.Fault == "" && givenUp:
		cause := cmp.Or(request.Failures.LastCause, "the pull is slow")
		asked = asked.And(doubt("its images were not seen to be pulled: " + cause))
		*request = helperpod.Done(*request)
	default:
		return j.Record, preflightRuns(request.Fault), asked
	}
	return j.Record, outcome.Outcome{}, asked
}
