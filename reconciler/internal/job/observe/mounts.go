package observe

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// mountTimeout is how long a pod may wait before its events are read. The API server has no index of
// events, so an ordinary start is spared that call.
const mountTimeout = 15 * time.Second

// ExplainMounts gives a pod that cannot mount a volume that fault. The kubelet reports it only in events.
func (o *Observer) ExplainMounts(ctx context.Context, s view.Subject, cluster *view.Cluster, now time.Time) {
	overdue := func(since metav1.Time) bool { return !since.IsZero() && now.Sub(since.Time) >= mountTimeout }

	// The status names one pod, so one is enough. If that one starts, the next is named.
	i := slices.IndexFunc(cluster.Pods, waitsWithoutCause)
	if i >= 0 && overdue(s.Record.Run.Trouble.Since) {
		cluster.Pods[i].Fault = o.mountFault(ctx, s, cluster.Pods[i].Object)
	}
	cluster.SessionPod = o.sessionPodFault(ctx, s, overdue)
	for _, request := range []v1beta1.HelperRequest{s.Record.Lookup, s.Record.PathCheck, s.Record.FolderCheck} {
		i := slices.IndexFunc(cluster.Helpers, func(h view.Helper) bool {
			return h.Name == request.Pod && h.Scheduled && !h.Pulled
		})
		if i >= 0 && overdue(request.PodSince) {
			h := &cluster.Helpers[i]
			h.Fault = cmp.Or(o.mountFault(ctx, s, h.Object), h.Fault)
		}
	}
}

// sessionPodFault returns a pod of the session cluster that does not start, while a job waits for slots there.
// The cluster's own status is content with a JobManager that answers.
func (o *Observer) sessionPodFault(ctx context.Context, s view.Subject, overdue func(metav1.Time) bool) *view.Pod {
	state := s.Record.Job.State
	if traitsOf(s).OwnsCluster || s.SessionCluster.Resource == nil ||
		state != v1beta1.JobCreated && state != v1beta1.JobRestarting {
		return nil
	}
	session := s.RunsOn()
	pods, err := listPods(ctx, o.Live, session, client.MatchingLabels(labelsOf(session)))
	if err != nil {
		log.FromContext(ctx).V(1).Info("The session cluster's pods cannot be read", "cause", err.Error())
		return nil
	}
	var cluster view.Cluster
	addPods(&cluster, slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !overdue(pod.CreationTimestamp) }),
		session)
	i := slices.IndexFunc(cluster.Pods, func(pod view.Pod) bool { return pod.Waiting && !pod.Terminating })
	if i < 0 {
		return nil
	}
	pod := &cluster.Pods[i]
	if waitsWithoutCause(*pod) {
		pod.Fault = o.mountFault(ctx, s, pod.Object)
	} else {
		pod.Fault = cmp.Or(pod.Fault, view.Fault{Reason: corev1.PodReasonUnschedulable, Detail: pod.Unschedulable})
	}
	return pod
}

func waitsWithoutCause(p view.Pod) bool {
	return p.Ours && !p.Terminating && p.Waiting && p.Fault == view.Fault{} && p.Unschedulable == ""
}

func (o *Observer) mountFault(ctx context.Context, s view.Subject, pod view.Object) view.Fault {
	var events corev1.EventList
	err := o.Live.List(ctx, &events, client.InNamespace(s.Resource.GetNamespace()),
		client.MatchingFields{"involvedObject.uid": string(pod.UID)})
	if err != nil {
		log.FromContext(ctx).V(1).Info("The events of a pod that does not start cannot be read", "pod", pod.Name,
			"cause", err.Error())
		return view.Fault{}
	}
	slices.SortStableFunc(events.Items, func(a, b corev1.Event) int {
		return a.LastTimestamp.Compare(b.LastTimestamp.Time)
	})

	var cause, timeout view.Fault
	for _, event := range events.Items {
		switch fault := (view.Fault{
			Reason: event.Reason, Detail: strings.Join(strings.Fields(event.Message), " "),
		}); event.Reason {
		case "Pulling", "Pulled": // The kubelet only turns to images once all volumes are mounted.
			return view.Fault{}
		case "FailedMount", "FailedAttachVolume", "FailedMapVolume":
			if strings.HasPrefix(fault.Detail, "Unable to attach or mount volumes") { // It does not say why.
				timeout = fault
			} else {
				cause = fault
			}
		}
	}
	return cmp.Or(cause, timeout)
}
