package observe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// causeFollows joins a crash and its root exception.
const causeFollows = ", after "

func readStatus(p *view.Pod, status *corev1.PodStatus) {
	for _, c := range status.Conditions {
		if c.Type == corev1.PodReady {
			p.Ready, p.ReadyChanged = c.Status == corev1.ConditionTrue, c.LastTransitionTime.Time
		}
	}
	p.Unschedulable, p.Waiting = unschedulable(status), status.Phase != corev1.PodRunning && !p.Ready
	for _, container := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		p.Fault = cmp.Or(p.Fault, faultOf(container))
		if container.Name != v1beta1.MainContainer {
			continue
		}
		p.Started, p.Crash, p.Restarts = container.Started != nil &&
			*container.Started, crashOf(container), int64(container.RestartCount)
		if last := container.LastTerminationState.Terminated; last != nil {
			p.CrashedAt, p.Lifetime = last.FinishedAt.Time, last.FinishedAt.Sub(last.StartedAt.Time)
		}
	}
}

func unschedulable(status *corev1.PodStatus) string {
	for _, c := range status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return c.Message
		}
	}
	return ""
}

func faultOf(c corev1.ContainerStatus) view.Fault {
	waiting := c.State.Waiting
	if waiting == nil {
		return view.Fault{}
	}
	switch fault := (view.Fault{
		Reason: waiting.Reason, Detail: fmt.Sprintf("container %s: %s", c.Name, waiting.Message),
	}); {
	case fault.Looping():
		return cmp.Or(crashOf(c), fault) // The kubelet's message only has the ever-changing delay.
	case fault.OfImage(), fault.OfStart():
		return fault
	default:
		return view.Fault{}
	}
}

// crashOf reads the same while the container waits and while it runs between two crashes.
func crashOf(c corev1.ContainerStatus) view.Fault {
	last := c.LastTerminationState.Terminated
	if last == nil {
		return view.Fault{}
	}
	crash := view.Fault{
		Reason: view.Restarted,
		Detail: fmt.Sprintf("container %s last ended with exit code %d (%s)", c.Name, last.ExitCode, last.Reason),
	}
	if c.RestartCount > 1 || c.RestartCount == 1 && c.State.Waiting != nil {
		crash.Reason = view.CrashLoop
	}
	// The message is the end of the log. Only an exception in it is worth repeating.
	if cause := flink.RootCause(last.Message); strings.Contains(cause, "Exception: ") ||
		strings.Contains(cause, "Error: ") {
		crash.Detail += causeFollows + cause
	}
	return crash
}

// exitOf says how the Flink process of a pod that is never restarted has failed, if it has.
func exitOf(status *corev1.PodStatus) string {
	const terminated = 143 // It was asked to, as by a drain.
	for _, c := range status.ContainerStatuses {
		if end := c.State.Terminated; c.Name == v1beta1.MainContainer && end != nil && end.ExitCode != 0 &&
			end.ExitCode != terminated {
			return fmt.Sprintf("exit code %d (%s)", end.ExitCode, end.Reason)
		}
	}
	return ""
}

func helperOf(pod *corev1.Pod, s view.Subject) view.Helper {
	status := &pod.Status
	h := view.Helper{
		Object:    objectOf(view.KindPod, pod, s),
		Scheduled: pod.Spec.NodeName != "" || len(status.ContainerStatuses) > 0,
		Pulled:    len(status.ContainerStatuses) > 0,
		Ended:     status.Phase == corev1.PodFailed || status.Phase == corev1.PodSucceeded,
	}
	h.Mislabelled = nil // It is meant to lack Flink's labels.
	for _, c := range status.ContainerStatuses {
		if c.Name != v1beta1.HelperLookup && !strings.HasPrefix(c.Name, v1beta1.HelperPull+"-") {
			continue // An injected sidecar.
		}
		h.Answers = h.Answers || c.Name == v1beta1.HelperLookup
		fault := faultOf(c)
		h.Fault = cmp.Or(h.Fault, fault)
		h.Pulled = h.Pulled && (c.ImageID != "" || c.State.Running != nil || fault != view.Fault{} && !fault.OfImage())
		if end := c.State.Terminated; end != nil && c.Name == v1beta1.HelperLookup {
			h.Ended, h.Message = true, end.Message
			h.Fault = view.Fault{
				Reason: end.Reason, Detail: fmt.Sprintf("container %s ended with exit code %d", c.Name, end.ExitCode),
			}
			if end.Reason == "StartError" { // The message is then the runtime's.
				h.Fault.Detail += ": " + end.Message
			}
		}
	}
	for _, c := range status.InitContainerStatuses {
		h.InitFault = cmp.Or(h.InitFault, faultOf(c))
	}
	if why := unschedulable(status); why != "" {
		h.Fault = view.Fault{Reason: corev1.PodReasonUnschedulable, Detail: why}
	}
	if status.Reason != "" {
		h.Fault = view.Fault{Reason: status.Reason, Detail: status.Message}
	}
	return h
}
