package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/render"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// podFinder returns the pods that may have to do with a resource. One may come twice.
type podFinder func(context.Context, client.Reader, view.Subject) ([]corev1.Pod, error)

func cachedPods(ctx context.Context, r client.Reader, s view.Subject) ([]corev1.Pod, error) {
	return listPods(ctx, r, s, client.MatchingFields{PodIndex: string(s.Resource.GetUID())})
}

// livePods searches in three ways, so that no edit to a pod's labels hides it. Flink's own labels
// also find the pods of anyone else's cluster of this name, which must be gone before a job starts.
func livePods(ctx context.Context, r client.Reader, s view.Subject) ([]corev1.Pod, error) {
	pods, err := listPods(ctx, r, s, client.MatchingLabels(render.Selector(s.Resource.GetName(), s.Mode())))
	if err != nil {
		return nil, err
	}
	ours, err := ownedPods(ctx, r, s)
	return append(pods, ours...), err
}

// ownedPods searches by our own label, and by the names on record.
func ownedPods(ctx context.Context, r client.Reader, s view.Subject) ([]corev1.Pod, error) {
	resource := s.Resource
	pods, err := listPods(ctx, r, s, client.MatchingLabels{v1beta1.LabelOwnerUID: string(resource.GetUID())})
	if err != nil {
		return nil, err
	}

	// A JobManager that loses its labels is also let go by its ReplicaSet, and a helper never had
	// one. A TaskManager goes with its owner.
	rec := s.Record
	helpers := []string{rec.Preflight.Pod, rec.Lookup.Pod, rec.PathCheck.Pod, rec.FolderCheck.Pod}
	for _, name := range append(helpers, rec.Run.JobManagers...) {
		if name == "" || slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.Name == name }) {
			continue
		}
		var pod corev1.Pod
		switch err := r.Get(ctx, client.ObjectKey{Namespace: resource.GetNamespace(), Name: name}, &pod); {
		case err == nil &&
			(ownedBy(&pod, resource.GetUID()) || pod.Annotations[v1beta1.AnnotationRun] == s.Record.Run.ID):
			pods = append(pods, pod)
		case err != nil && !apierrors.IsNotFound(err):
			return nil, fmt.Errorf("reading Pod %s: %w", name, err)
		}
	}
	return pods, nil
}

func listPods(ctx context.Context, r client.Reader, s view.Subject, matching client.ListOption) ([]corev1.Pod, error) {
	var list corev1.PodList
	if err := r.List(ctx, &list, client.InNamespace(s.Resource.GetNamespace()), matching); err != nil {
		return nil, fmt.Errorf("listing the cluster's pods: %w", err)
	}
	return list.Items, nil
}

// addPods sorts pods into the cluster's own, its helpers, and those that have ended.
func addPods(c *view.Cluster, pods []corev1.Pod, s view.Subject) {
	order := make([]*corev1.Pod, len(pods))
	for i := range pods {
		order[i] = &pods[i]
	}
	slices.SortStableFunc(order, func(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	for _, pod := range slices.CompactFunc(order, func(a, b *corev1.Pod) bool { return a.UID == b.UID }) {
		if pod.Labels[v1beta1.LabelComponent] == v1beta1.ComponentTaskManager {
			c.Exit = cmp.Or(exitOf(&pod.Status), c.Exit)
		}
		switch phase := pod.Status.Phase; {
		case ownedBy(pod, s.Resource.GetUID()): // Flink's pods have other owners.
			c.Helpers = append(c.Helpers, helperOf(pod, s))
		case phase != corev1.PodSucceeded && phase != corev1.PodFailed:
			c.Pods = append(c.Pods, podOf(c, pod, s))
		case pod.Status.Reason != "":
			c.Evicted = view.Fault{Reason: pod.Status.Reason, Detail: pod.Status.Message}
		}
	}
}

func podOf(c *view.Cluster, pod *corev1.Pod, s view.Subject) view.Pod {
	resource, d := s.Resource, c.Deployment
	seen := view.Pod{Object: objectOf(view.KindPod, pod, s)}
	byDeployment := d != nil && ownedBy(pod, d.UID) // Flink makes it the owner of the TaskManagers alone.
	seen.JobManager = seen.Run != "" ||
		!byDeployment && pod.Labels[v1beta1.LabelComponent] == v1beta1.ComponentJobManager

	seen.Ours = pod.Labels[v1beta1.LabelOwnerUID] == string(resource.GetUID()) ||
		byDeployment && d.Ours || seen.Run != "" && seen.Run == s.Record.Run.ID
	if replicates(d, pod) {
		seen.Ours, seen.JobManager, seen.Run = true, true, cmp.Or(seen.Run, d.Run)
	}
	seen.Ours = seen.Ours || replicates(c.TaskManagers, pod)
	if seen.Ours {
		wanted := labelsOf(s)
		wanted[v1beta1.LabelComponent] = v1beta1.ComponentTaskManager
		if seen.JobManager {
			wanted[v1beta1.LabelComponent] = v1beta1.ComponentJobManager
		}
		seen.Abandoned, seen.Mislabelled = false, mislabelled(pod, wanted)
	}
	readStatus(&seen, &pod.Status)
	return seen
}

// replicates reports whether a Deployment is ours and has made a pod, through a ReplicaSet that is named after it.
func replicates(d *view.Deployment, pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return d != nil && d.Ours && owner != nil && owner.Name == d.Name+"-"+
		pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] &&
		cmp.Or(pod.Annotations[v1beta1.AnnotationRun], d.Run) == d.Run
}
