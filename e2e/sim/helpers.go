package sim

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/e2e/sim/model"
)

// queryVariable is where a look-up pod finds its query.
const queryVariable = "HOLDFAST_QUERY"

// runOnce is the kubelet for a pod that is never restarted. Each of its containers pulls its own
// image and ends at once, and one that has a query answers it first.
func (k *kubelet) runOnce(ctx context.Context, v *view, pod *corev1.Pod, c *container) error {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		job := k.jobs[client.ObjectKey{Namespace: pod.Namespace, Name: owner.Name}]
		if job != nil && v.now.Sub(c.created) < job.faults.NodeDelay {
			return nil
		}
	}
	status := corev1.PodStatus{
		Phase: corev1.PodSucceeded, StartTime: new(stamp(c.created)),
		Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: stamp(c.created)},
		},
	}
	for i := range pod.Spec.Containers {
		next := k.runToEnd(v, pod, c, i)
		switch end := next.State.Terminated; {
		case end == nil:
			status.Phase = corev1.PodPending
		case end.ExitCode != 0 && status.Phase != corev1.PodPending:
			status.Phase = corev1.PodFailed
		}
		status.ContainerStatuses = append(status.ContainerStatuses, next)
	}
	if deadline := pod.Spec.ActiveDeadlineSeconds; deadline != nil && status.Phase == corev1.PodPending &&
		v.now.Sub(c.created).Seconds() >= float64(*deadline) {
		status.Phase, status.Reason = corev1.PodFailed, "DeadlineExceeded"
		status.Message = "Pod was active on the node longer than the specified deadline"
	}
	return k.reportPod(ctx, pod, status)
}

// runToEnd returns the next status of a pod's i-th container.
func (k *kubelet) runToEnd(v *view, pod *corev1.Pod, c *container, i int) corev1.ContainerStatus {
	spec := &pod.Spec.Containers[i]
	status := corev1.ContainerStatus{
		Name: spec.Name, Image: spec.Image, State: k.waiting(containerCreating, spec.Image),
	}
	if i < len(pod.Status.ContainerStatuses) {
		status = pod.Status.ContainerStatuses[i]
	}
	_, mounted := mountedFiles(v, pod)
	if status.State.Waiting == nil || !mounted || v.now.Sub(c.created) < k.timing.PodStart {
		return status
	}
	if reason := k.pull(spec.Image, status.State.Waiting.Reason); reason != "" {
		status.State = k.waiting(reason, spec.Image)
		return status
	}

	var exit model.Exit
	if at := slices.IndexFunc(spec.Env, func(e corev1.EnvVar) bool { return e.Name == queryVariable }); at >= 0 {
		exit = k.storage.Look(spec.Env[at].Value, k.defects[spec.Image])
	}
	end := terminated(exit, v.now, v.now)
	end.Message = exit.Log
	status.ImageID, status.State = "simulated://"+spec.Image, corev1.ContainerState{Terminated: end}
	return status
}
