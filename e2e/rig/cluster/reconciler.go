package cluster

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var containerID = regexp.MustCompile(`[0-9a-f]{64}$`)

// Pods returns a program's pods, without those that are being deleted.
func (r *Rig) Pods(ctx context.Context, program string) ([]corev1.Pod, error) {
	var pods corev1.PodList
	if err := r.client.List(ctx, &pods, client.InNamespace(home),
		client.MatchingLabels{"app.kubernetes.io/component": program}); err != nil {
		return nil, fmt.Errorf("listing the %s's pods: %w", program, err)
	}
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !pod.DeletionTimestamp.IsZero() }), nil
}

// Reconcilers are the release's reconciler pods.
type Reconcilers struct{ rig *Rig }

// Reconcilers returns those of this rig.
func (r *Rig) Reconcilers() Reconcilers { return Reconcilers{r} }

// Leader returns the pod that holds the lease, once one does, and those that stand by.
func (r Reconcilers) Leader(ctx context.Context) (leader corev1.Pod, standbys []corev1.Pod, err error) {
	err = eventually(ctx, func(ctx context.Context) error {
		var lease coordinationv1.Lease
		if err := r.rig.client.Get(ctx, client.ObjectKey{Namespace: home, Name: release + "-reconciler"},
			&lease); err != nil {
			return err
		}
		pods, err := r.rig.Pods(ctx, "reconciler")
		if err != nil {
			return err
		}
		holder, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
		i := slices.IndexFunc(pods, func(pod corev1.Pod) bool {
			return pod.Name == holder && pod.Status.Phase == corev1.PodRunning
		})
		if i < 0 {
			return fmt.Errorf("the lease is held by %q, which is not running", holder)
		}
		leader = pods[i]
		standbys = slices.Delete(pods, i, i+1)
		return nil
	})
	return leader, standbys, err
}

// Kill sends SIGKILL to the leader, which no deletion of a pod does. A standby takes
// over once the lease has run out.
func (r Reconcilers) Kill(ctx context.Context) error {
	pod, _, err := r.Leader(ctx)
	if err != nil {
		return err
	}
	id := containerID.FindString(pod.Status.ContainerStatuses[0].ContainerID)
	if id == "" {
		return fmt.Errorf("%s has no container to kill", pod.Name)
	}
	// Only the container's own processes are in the control group that has its id.
	if _, err := r.rig.Storage().onNode(ctx, `kill -9 $(grep -ls "$1" /proc/[0-9]*/cgroup | cut -d/ -f3)`, id); err != nil {
		return fmt.Errorf("killing %s: %w", pod.Name, err)
	}
	// A new pod spares the next kill the kubelet's back-off, and Close a crash to report.
	return r.rig.client.Delete(ctx, &pod)
}

// Stop ends them all, and returns what brings them back.
func (r Reconcilers) Stop(ctx context.Context) (restart func(context.Context) error, _ error) {
	pods, err := r.rig.Pods(ctx, "reconciler")
	if err != nil {
		return nil, err
	}
	scale := func(ctx context.Context, replicas int) error {
		_, err := r.rig.Kubectl().Run(ctx, nil, "scale", "--namespace", home, "deployment/"+release+"-reconciler",
			"--replicas", strconv.Itoa(replicas))
		return err
	}
	restart = func(ctx context.Context) error { return scale(ctx, len(pods)) }
	if err := scale(ctx, 0); err != nil {
		return nil, err
	}
	_, err = r.rig.Kubectl().Run(ctx, nil, "wait", "--namespace", home, "pods", "--for=delete",
		"--selector", "app.kubernetes.io/component=reconciler")
	return restart, err
}

// Log returns what the present reconcilers have logged, or why that cannot be read.
func (r Reconcilers) Log(ctx context.Context) string {
	log, _ := r.rig.Kubectl().Run(ctx, nil, "logs", "--namespace", home, "--selector",
		"app.kubernetes.io/component=reconciler", "--tail=-1")
	return log
}
