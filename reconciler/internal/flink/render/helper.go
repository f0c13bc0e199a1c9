package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// flinkUser is the user and group of the official images, and so the owner of a job's files.
const flinkUser = 9999

// Helper describes one short-lived pod.
type Helper struct {
	// Owner is the resource that it works for: the cluster's own, or a session job on it.
	Owner v1beta1.Object
	Name  string
	// Lifetime is when the kubelet ends it, should the reconciler be down.
	Lifetime time.Duration
}

// Image is an image, and how it is pulled.
type Image struct {
	Name   string
	Policy corev1.PullPolicy
}

// Pods returns the JobManager's pod and a TaskManager's.
func (c Cluster) Pods() []*corev1.PodTemplateSpec {
	return []*corev1.PodTemplateSpec{&c.Deployment.Spec.Template, c.TaskManager}
}

// TrialPod returns a pod of one of [Cluster.Pods], for a dry run.
func (c Cluster) TrialPod(template *corev1.PodTemplateSpec, role string) *corev1.Pod {
	template = template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	// A fixed name keeps a refusal's words the same from one pass to the next.
	pod.Namespace, pod.Name = c.Deployment.Namespace, c.Deployment.Name+"-"+strings.ToLower(role)
	return pod
}

// Images returns those of all containers, in order.
func (c Cluster) Images() []Image {
	var images []Image
	for _, pod := range c.Pods() {
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			if image := (Image{container.Image, container.ImagePullPolicy}); image.Name != "" &&
				!slices.Contains(images, image) {
				images = append(images, image)
			}
		}
	}
	return images
}

// PullPod returns a pod that has a node pull images. It mounts nothing, so it holds no claim,
// and it does not matter whether the images have the command that it runs.
func (c Cluster) PullPod(h Helper, images []Image) *corev1.Pod {
	pod := c.pullPod(h, images)
	carryProfiles(pod)
	return pod
}

func (c Cluster) pullPod(h Helper, images []Image) *corev1.Pod {
	pod := c.helperPod(h, v1beta1.HelperPull)
	for _, secret := range c.TaskManager.Spec.ImagePullSecrets {
		if !slices.Contains(pod.Spec.ImagePullSecrets, secret) {
			pod.Spec.ImagePullSecrets = append(pod.Spec.ImagePullSecrets, secret)
		}
	}
	pod.Spec.AutomountServiceAccountToken = new(false)
	for i, image := range images {
		pod.Spec.Containers = append(pod.Spec.Containers, c.pullContainer(i, image))
	}
	return pod
}

func (c Cluster) pullContainer(i int, image Image) corev1.Container {
	container := c.helperContainer(fmt.Sprintf("%s-%d", v1beta1.HelperPull, i), "32Mi")
	container.Image, container.ImagePullPolicy, container.Command = image.Name, image.Policy, []string{"true"}
	return container
}

// LookupPod returns a pod that answers a query with the JobManager's account, environment and
// volumes. image is the reconciler's own.
func (c Cluster) LookupPod(h Helper, image string, query lookup.Query) *corev1.Pod {
	pod := c.lookupPod(h, query, "128Mi")
	container := &pod.Spec.Containers[0]
	container.Image, container.Args = image, []string{lookup.Command}
	// Only where there are files to read. For a cluster that refuses a pod that picks its user, see [Cluster.Forms].
	if security := pod.Spec.SecurityContext; security.RunAsUser == nil && container.SecurityContext.RunAsUser == nil &&
		slices.ContainsFunc(pod.Spec.Volumes, mayHoldState) {
		security.RunAsUser, security.RunAsGroup = new(int64(flinkUser)),
			cmp.Or(security.RunAsGroup, new(int64(flinkUser)))
	}
	carryProfiles(pod)
	return pod
}

// lookupPod returns a look-up pod whose one container has no image yet.
func (c Cluster) lookupPod(h Helper, query lookup.Query, memory string) *corev1.Pod {
	main := mainContainer(c.Deployment.Spec.Template.Spec.DeepCopy())
	pod := c.helperPod(h, v1beta1.HelperLookup)

	container := c.helperContainer(v1beta1.HelperLookup, memory)
	container.EnvFrom = main.EnvFrom
	container.Env = slices.DeleteFunc(main.Env, func(v corev1.EnvVar) bool {
		return v.ValueFrom != nil && v.ValueFrom.ResourceFieldRef != nil
	})
	container.Env = append(container.Env, corev1.EnvVar{Name: lookup.QueryVariable, Value: query.Encode()})
	container.VolumeMounts = c.keepMounts(pod, main.VolumeMounts)
	pod.Spec.Containers = []corev1.Container{container}

	// A claim that one node at a time can mount is where the JobManager is, if there is one.
	near := corev1.PodAffinityTerm{LabelSelector: c.Deployment.Spec.Selector, TopologyKey: corev1.LabelHostname}
	preferred := []corev1.WeightedPodAffinityTerm{{Weight: 100, PodAffinityTerm: near}}
	pod.Spec.Affinity.PodAffinity = &corev1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: preferred}
	return pod
}

// keepMounts returns those of a JobManager's mounts that a helper pod can have, and gives the pod their volumes.
func (c Cluster) keepMounts(pod *corev1.Pod, mounts []corev1.VolumeMount) (kept []corev1.VolumeMount) {
	for _, volume := range c.Deployment.Spec.Template.Spec.Volumes {
		// The cluster's own ConfigMaps are gone by the time of a search, and a new volume holds nothing.
		own := volume.ConfigMap != nil && slices.ContainsFunc(c.ConfigMaps, func(cm *corev1.ConfigMap) bool {
			return cm.Name == volume.ConfigMap.Name
		})
		for _, mount := range mounts {
			if mount.Name != volume.Name || own || volume.Ephemeral != nil {
				continue
			}
			kept = append(kept, mount)
			if !slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == volume.Name }) {
				pod.Spec.Volumes = append(pod.Spec.Volumes, *volume.DeepCopy())
			}
		}
	}
	return kept
}

// carryProfiles gives a helper's containers the security profiles that annotations name for Flink's container.
// The API server refuses a pod with an AppArmor annotation for a container that it does not have.
func carryProfiles(pod *corev1.Pod) {
	for _, prefix := range []string{
		corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix, corev1.SeccompContainerAnnotationKeyPrefix,
	} {
		before := maps.Clone(pod.Annotations)
		ofFlink := cmp.Or(before[prefix+v1beta1.MainContainer], before[prefix+v1beta1.HelperLookup])
		maps.DeleteFunc(pod.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, prefix) })
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			if profile := cmp.Or(before[prefix+container.Name], ofFlink); profile != "" {
				pod.Annotations[prefix+container.Name] = profile
			}
		}
	}
}

func mayHoldState(v corev1.Volume) bool {
	return v.Secret == nil && v.ConfigMap == nil && v.Projected == nil && v.DownwardAPI == nil && v.EmptyDir == nil
}

// helperPod returns a pod with no containers, that runs where the JobManager would and as whom.
// It keeps the user's labels and annotations, which may grant an identity or a way out of the network.
func (c Cluster) helperPod(h Helper, purpose string) *corev1.Pod {
	template := c.Deployment.Spec.Template.DeepCopy()
	like := &template.Spec
	for label := range c.Deployment.Spec.Selector.MatchLabels {
		delete(template.Labels, label)
	}
	maps.DeleteFunc(template.Annotations, func(key, _ string) bool {
		return key == v1beta1.AnnotationRun || key == v1beta1.AnnotationGeneration || key == "prometheus.io/scrape"
	})
	affinity := &corev1.Affinity{}
	if like.Affinity != nil {
		affinity.NodeAffinity = like.Affinity.NodeAffinity
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: c.Deployment.Namespace, Name: h.Name,
			OwnerReferences: []metav1.OwnerReference{
				*metav1.NewControllerRef(h.Owner, v1beta1.GroupVersion.WithKind(v1beta1.KindOf(h.Owner))),
			},
			Labels: union(template.Labels,
				map[string]string{v1beta1.LabelHelper: purpose, v1beta1.LabelOwnerUID: string(h.Owner.GetUID())}),
			Annotations: template.Annotations,
		},
		Spec: corev1.PodSpec{
			RestartPolicy:                 corev1.RestartPolicyNever,
			ActiveDeadlineSeconds:         new(max(1, int64(h.Lifetime.Seconds()))),
			TerminationGracePeriodSeconds: new(int64(1)),

			ServiceAccountName:           like.ServiceAccountName,
			AutomountServiceAccountToken: like.AutomountServiceAccountToken,
			ImagePullSecrets:             like.ImagePullSecrets,
			SecurityContext:              cmp.Or(like.SecurityContext, &corev1.PodSecurityContext{}),
			NodeSelector:                 like.NodeSelector, Tolerations: like.Tolerations, Affinity: affinity,
			PriorityClassName: like.PriorityClassName, RuntimeClassName: like.RuntimeClassName,
			HostNetwork: like.HostNetwork, HostAliases: like.HostAliases, DNSPolicy: like.DNSPolicy,
			DNSConfig: like.DNSConfig,
		},
	}
}

// helperContainer has requests and limits, which a quota may insist on, and the security
// context with which the job's own pods are admitted.
func (c Cluster) helperContainer(name, memory string) corev1.Container {
	main := mainContainer(c.Deployment.Spec.Template.Spec.DeepCopy())
	size := func(cpu string) corev1.ResourceList {
		return corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory),
		}
	}
	return corev1.Container{
		Name: name, SecurityContext: cmp.Or(main.SecurityContext, &corev1.SecurityContext{}),
		Resources: corev1.ResourceRequirements{Requests: size("10m"), Limits: size("500m")},
	}
}
