package observe

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// Trim drops from an object of a cluster all that this package does not read, which is most of it.
func Trim(obj metav1.Object) {
	switch obj := obj.(type) {
	case *corev1.Pod:
		trimMetadata(&obj.ObjectMeta)
		obj.Spec = corev1.PodSpec{NodeName: obj.Spec.NodeName}
		trimPodStatus(&obj.Status)
	case *appsv1.Deployment:
		trimMetadata(&obj.ObjectMeta)
		obj.Spec = appsv1.DeploymentSpec{Replicas: obj.Spec.Replicas}
		obj.Status.Conditions = slices.DeleteFunc(obj.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
			return c.Type != appsv1.DeploymentReplicaFailure
		})
	case *corev1.Service:
		trimMetadata(&obj.ObjectMeta)
		obj.Spec, obj.Status = corev1.ServiceSpec{
			Selector: obj.Spec.Selector, Ports: obj.Spec.Ports,
		}, corev1.ServiceStatus{}
	case *metav1.PartialObjectMetadata:
		trimMetadata(&obj.ObjectMeta)
	}
}

func trimMetadata(m *metav1.ObjectMeta) {
	*m = metav1.ObjectMeta{
		Namespace: m.Namespace, Name: m.Name, UID: m.UID, ResourceVersion: m.ResourceVersion,
		CreationTimestamp: m.CreationTimestamp, DeletionTimestamp: m.DeletionTimestamp,
		OwnerReferences: m.OwnerReferences,
		Labels: only(m.Labels,
			v1beta1.LabelOwnerUID, v1beta1.LabelApp, v1beta1.LabelType, v1beta1.LabelComponent,
			appsv1.DefaultDeploymentUniqueLabelKey),
		Annotations: only(m.Annotations,
			v1beta1.AnnotationRun, v1beta1.AnnotationGuarded, v1beta1.AnnotationGeneration, v1beta1.AnnotationReplicas),
	}
}

func trimPodStatus(s *corev1.PodStatus) {
	*s = corev1.PodStatus{
		Phase: s.Phase, Reason: s.Reason, Message: s.Message,
		Conditions: slices.DeleteFunc(s.Conditions, func(c corev1.PodCondition) bool {
			return c.Type != corev1.PodReady && (c.Type != corev1.PodScheduled || c.Status != corev1.ConditionFalse)
		}),
		InitContainerStatuses: trimContainers(s.InitContainerStatuses),
		ContainerStatuses:     trimContainers(s.ContainerStatuses),
	}
}

func trimContainers(all []corev1.ContainerStatus) []corev1.ContainerStatus {
	for i, c := range all {
		// All that is asked of an image's id is whether there is one.
		all[i] = corev1.ContainerStatus{
			Name: c.Name, ImageID: c.ImageID[:min(1, len(c.ImageID))], Started: c.Started, RestartCount: c.RestartCount,
			State: c.State, LastTerminationState: c.LastTerminationState,
		}
	}
	return all
}

func only(all map[string]string, keys ...string) map[string]string {
	maps.DeleteFunc(all, func(key, _ string) bool { return !slices.Contains(keys, key) })
	return all
}
