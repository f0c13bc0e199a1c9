package helperpod

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/render"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

const (
	// Attempts is how many attempts may fail before that is reported.
	Attempts = 3
	// SchedulingTimeout is how long a helper pod may have no node. Where each pod gets a node of its own, that takes
	// about a minute, and a new pod would start the wait again. Meanwhile the pod holds a slot that others may need.
	SchedulingTimeout = 90 * time.Second
	// creationTimeout is how long a helper pod may fail to appear.
	creationTimeout = 10 * time.Second
)

// Drafter renders the cluster that would run a spec. Each driver is one.
type Drafter interface {
	Draft(view.Job, *settings.Resolved) (render.Cluster, error)
}

// Task is what a helper pod is to find out.
type Task struct {
	Kind    action.Helper
	Purpose string
	// Subject tells one task from another. An answer never counts for another subject.
	Subject []string
	// Spec is the one whose pods the helper pod is modelled on.
	Spec    *settings.Resolved
	Drafter Drafter
	Pod     func(view.Job, render.Cluster, render.Helper) *corev1.Pod
}

// Run keeps a pod at work on a task, and returns the pod if it exists. Each attempt waits for a slot under the limit
// on helper pods, and that time does not count toward [Overdue].
func Run(j view.Job, task Task) (_ record.Record, _ *view.Helper, requests action.Requests) {
	j.Record, requests = Track(j, task.Kind, task.Purpose, task.Subject...)
	request := requestOf(&j.Record, task.Kind)
	switch {
	case request.Done:
		return j.Record, nil, requests
	case request.Pod != "":
	case record.BackingOff(request.Failures, j.Now):
		return j.Record, nil, requests
	case j.Answers.HelperSlot == view.Denied:
		if request.QueuedAt.IsZero() {
			request.QueuedAt = record.Stamp(j.Now)
		}
		requests.Queued = task.Kind
		return j.Record, nil, requests
	default:
		j.Record = dequeue(j, task.Kind)
		// A name is never used twice, so no pod can answer from before the request was made.
		request.Pod = fmt.Sprintf("%.200s-%s-%.8s", j.Resource.GetName(), task.Purpose, j.NewID)
		request.PodSince = record.Stamp(j.Now)
	}

	i := slices.IndexFunc(j.Seen.Cluster.Helpers, func(h view.Helper) bool { return h.Name == request.Pod })
	if i < 0 {
		*request, requests.Pod = create(j, task, *request)
		return j.Record, nil, requests
	}
	pod := &j.Seen.Cluster.Helpers[i]
	request.Refusal = ""
	if hasFailed(pod, j.Now.Sub(request.PodSince.Time), task.Spec) {
		*request = Failed(*request, j.Now, failure(pod, task.Spec))
	}
	return j.Record, pod, requests
}

// create returns the pod that an attempt lacks, or else fails the attempt.
func create(j view.Job, task Task, request v1beta1.HelperRequest) (v1beta1.HelperRequest, render.HelperForms) {
	cluster, err := task.Drafter.Draft(j, task.Spec)
	// A job whose pod was refused has given up its slot, and only tries again at once if another is free.
	if err != nil || j.Now.Sub(request.PodSince.Time) > creationTimeout || j.Answers.HelperSlot == view.Denied {
		const unknown = "its pod was removed, or could not be created for a cause that is in the reconciler's log"
		return Failed(request, j.Now, cmp.Or(request.Refusal, unknown)), nil
	}
	helper := render.Helper{Owner: j.Resource, Name: request.Pod, Lifetime: lifetime(task.Spec)}
	return request, cluster.Forms(task.Pod(j, cluster, helper))
}

// lifetime is limited because pods that wait or fail for long set off cluster-wide alerts.
func lifetime(spec *settings.Resolved) time.Duration { return spec.Job.GracePeriod * 9 / 10 }

func hasFailed(pod *view.Helper, age time.Duration, spec *settings.Resolved) bool {
	endedEarly := pod.Ended && !pod.Pulled
	unscheduled := !pod.Scheduled && age > SchedulingTimeout
	return pod.Message == "" && (endedEarly || unscheduled || pod.InitFault != view.Fault{} || age > lifetime(spec))
}

// failure returns why a pod has given no answer.
func failure(pod *view.Helper, spec *settings.Resolved) string {
	switch {
	case pod.Fault != view.Fault{}:
		return outcome.Scrub(pod.Fault.String(), spec)
	case pod.InitFault != view.Fault{}:
		return outcome.Scrub(pod.InitFault.String(), spec)
	case !pod.Scheduled:
		return "its pod was given no node in time"
	default:
		return unfinished
	}
}

const unfinished = "its pod did not finish in time"
