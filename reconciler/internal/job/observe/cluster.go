package observe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/render"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// PodIndex is the cache's index of pods by [OwnerUID].
const PodIndex = "owner-uid"

// OwnerUID returns an object's key in [PodIndex].
func OwnerUID(obj client.Object) []string { return []string{obj.GetLabels()[v1beta1.LabelOwnerUID]} }

// Metadata returns an empty metadata-only object of a core kind.
func Metadata(kind view.Kind) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: string(kind)}}
}

// readCluster reads the Deployment before its pods, so that a pod made in between is seen.
func readCluster(ctx context.Context, r client.Reader, s view.Subject, findPods podFinder) (c view.Cluster, err error) {
	resource := s.Resource
	if c.Deployment, err = readDeployment(ctx, r, s, resource.GetName()); err != nil {
		return view.Cluster{}, err
	}
	if s.Mode() == v1beta1.DeploymentModeStandalone {
		if c.TaskManagers, err = readDeployment(ctx, r, s, render.TaskManagersName(resource.GetName())); err != nil {
			return view.Cluster{}, err
		}
	}
	pods, err := findPods(ctx, r, s)
	if err != nil {
		return view.Cluster{}, err
	}
	addPods(&c, pods, s)
	configMaps, err := readConfigMaps(ctx, &c, r, s, render.ConfigMapName(resource.GetName()),
		render.PodTemplateName(resource.GetName()))
	if err != nil {
		return view.Cluster{}, err
	}
	services, err := readServices(ctx, &c, r, s)
	c.Support = slices.Concat(configMaps, services)
	return c, err
}

func readDeployment(ctx context.Context, r client.Reader, s view.Subject, name string) (*view.Deployment, error) {
	var d appsv1.Deployment
	switch err := r.Get(ctx, client.ObjectKey{Namespace: s.Resource.GetNamespace(), Name: name}, &d); {
	case apierrors.IsNotFound(err):
		return nil, nil //nolint:nilnil // There being none is an observation.
	case err != nil:
		return nil, fmt.Errorf("reading Deployment %s: %w", name, err)
	}
	seen := &view.Deployment{
		Object:   objectOf(view.KindDeployment, &d, s),
		Replicas: ptr.Deref(d.Spec.Replicas, 1), ReadyReplicas: d.Status.ReadyReplicas,
		Volumes: d.Spec.Template.Spec.Volumes,
	}
	seen.Given, seen.Generation = seen.Replicas, -1
	if generation, err := strconv.ParseInt(d.Annotations[v1beta1.AnnotationGeneration], 10, 64); err == nil {
		seen.Generation = generation
	}
	if given, err := strconv.ParseInt(d.Annotations[v1beta1.AnnotationReplicas], 10, 32); err == nil {
		seen.Given = int32(given)
	}
	for _, c := range d.Status.Conditions {
		if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
			seen.Fault = view.Fault{Reason: c.Reason, Detail: c.Message}
		}
	}
	return seen, nil
}

func readConfigMaps(
	ctx context.Context, c *view.Cluster, r client.Reader, s view.Subject, names ...string,
) ([]view.Object, error) {
	found, err := readMetadata(ctx, r, s.Resource.GetNamespace(), view.KindConfigMap, names)
	objects := make([]view.Object, len(found))
	for i, obj := range found {
		objects[i] = supportOf(c, view.KindConfigMap, obj, s)
	}
	return objects, err
}

// supportOf is [objectOf] for a Service or a ConfigMap.
func supportOf(c *view.Cluster, kind view.Kind, obj metav1.Object, s view.Subject) view.Object {
	o := objectOf(kind, obj, s)
	// Flink's client, and so the Apache operator, has the JobManager's Deployment own the rest.
	if d := c.Deployment; d != nil && d.Ours && ownedBy(obj, d.UID) {
		own(&o, obj, s)
	}
	return o
}

func readMetadata(
	ctx context.Context, r client.Reader, namespace string, kind view.Kind, names []string,
) ([]metav1.Object, error) {
	var found []metav1.Object
	for _, name := range names {
		obj := Metadata(kind)
		switch err := r.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj); {
		case err == nil:
			found = append(found, obj)
		case !apierrors.IsNotFound(err):
			return nil, fmt.Errorf("reading %s %s: %w", kind, name, err)
		}
	}
	return found, nil
}

func objectOf(kind view.Kind, obj metav1.Object, s view.Subject) view.Object {
	resource := s.Resource
	o := view.Object{
		Kind: kind, Name: obj.GetName(), UID: obj.GetUID(),
		Run:     obj.GetAnnotations()[v1beta1.AnnotationRun],
		Guarded: obj.GetAnnotations()[v1beta1.AnnotationGuarded] == "true",
		Created: obj.GetCreationTimestamp().Time,
	}
	o.StartsOnce = obj.GetAnnotations()[v1beta1.AnnotationGuarded] == v1beta1.GuardedByPlugin
	if deleted := obj.GetDeletionTimestamp(); deleted != nil {
		o.Terminating, o.GoneBy = true, deleted.Time
	}
	if labels := obj.GetLabels(); ownedBy(obj, resource.GetUID()) {
		own(&o, obj, s)
	} else {
		// Names are unique, so another owner of this name is one that has gone.
		o.Abandoned = labels[v1beta1.LabelOwnerUID] != "" && labels[v1beta1.LabelApp] == resource.GetName()
	}
	return o
}

func own(o *view.Object, obj metav1.Object, s view.Subject) {
	o.Ours, o.Abandoned, o.Mislabelled = true, false, mislabelled(obj, labelsOf(s))
	o.Run = cmp.Or(o.Run, v1beta1.RunAdopted)
}

func ownedBy(obj metav1.Object, owner types.UID) bool {
	return slices.ContainsFunc(obj.GetOwnerReferences(), func(o metav1.OwnerReference) bool { return o.UID == owner })
}

// labelsOf returns the labels that each object of a cluster has.
func labelsOf(s view.Subject) map[string]string {
	labels := render.Selector(s.Resource.GetName(), s.Mode())
	labels[v1beta1.LabelOwnerUID] = string(s.Resource.GetUID())
	return labels
}

// mislabelled returns those of the wanted labels that an object lacks, or nil. It takes wanted over.
func mislabelled(obj metav1.Object, wanted map[string]string) map[string]string {
	maps.DeleteFunc(wanted, func(label, value string) bool { return obj.GetLabels()[label] == value })
	if len(wanted) == 0 {
		return nil
	}
	return wanted
}
