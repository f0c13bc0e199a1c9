package render

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// HelperForms are versions of one helper pod, in the order in which to offer them to the API server. The last
// differs from the JobManager in nothing that LimitRanges, quotas' scopes or rules on user ids look at.
//
// Each inner list has one user, and goes from the smallest pod to the largest.
type HelperForms [][]*corev1.Pod

// Forms returns a helper pod of this cluster, followed by what to try if it is refused.
func (c Cluster) Forms(pod *corev1.Pod) HelperForms {
	jobManager := c.Deployment.Spec.Template.Spec.DeepCopy()
	size := mainContainer(jobManager).Resources
	forms := HelperForms{bySize(pod, size)}

	if pod.Labels[v1beta1.LabelHelper] == v1beta1.HelperPull && len(pod.Spec.InitContainers) > 0 {
		return HelperForms{append(forms[0], bySize(c.withoutPluginTest(pod), size)...)} // It needs far less room.
	}

	// OpenShift assigns each namespace its user ids, and the job's files then belong to the one that it assigns.
	own := jobManager.SecurityContext
	if pod.Spec.SecurityContext.RunAsUser != nil && (own == nil || own.RunAsUser == nil) {
		assigned := pod.DeepCopy()
		assigned.Spec.SecurityContext = own
		forms = append(forms, bySize(assigned, size))
	}
	return forms
}

func bySize(pod *corev1.Pod, jobManager corev1.ResourceRequirements) []*corev1.Pod {
	// With limits equal to its requests, this meets any limit on their ratio, and the usual minimums.
	modest := corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("250m"), corev1.ResourceMemory: resource.MustParse("256Mi"),
	}
	for _, container := range pod.Spec.Containers {
		if needed := container.Resources.Requests.Memory(); needed.Cmp(modest[corev1.ResourceMemory]) > 0 {
			modest[corev1.ResourceMemory] = *needed
		}
	}
	for name, amount := range modest {
		if request := jobManager.Requests[name]; !request.IsZero() && request.Cmp(amount) < 0 {
			modest[name] = request
		}
	}
	full := resized(pod, jobManager.Requests, jobManager.Limits)
	// A deadline puts a pod under the quotas with the scope Terminating. The reconciler still deletes it in time.
	endless := full.DeepCopy()
	endless.Spec.ActiveDeadlineSeconds = nil
	return []*corev1.Pod{pod, resized(pod, modest, modest), full, endless}
}

func resized(pod *corev1.Pod, requests, limits corev1.ResourceList) *corev1.Pod {
	pod = pod.DeepCopy()
	resize := func(container *corev1.Container) {
		container.Resources = corev1.ResourceRequirements{
			Requests: withoutDevices(requests), Limits: withoutDevices(limits),
		}
	}
	for i := range pod.Spec.Containers {
		resize(&pod.Spec.Containers[i])
	}
	// The user's own init containers are admitted as they are.
	if i := len(pod.Spec.InitContainers) - 1; i >= 0 && pod.Spec.InitContainers[i].Name == installContainer {
		resize(&pod.Spec.InitContainers[i])
	}
	return pod
}

func withoutDevices(all corev1.ResourceList) corev1.ResourceList {
	basic := []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}
	kept := all.DeepCopy()
	maps.DeleteFunc(kept, func(name corev1.ResourceName, _ resource.Quantity) bool {
		return !slices.Contains(basic, name)
	})
	return kept
}
