package sim

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// view is the cluster at the start of a step. Its objects may be shared, and are never edited.
type view struct {
	now time.Time

	objects    []client.Object
	byUID      map[types.UID]client.Object
	dependents map[types.UID][]client.Object

	pods        []*corev1.Pod
	deployments []*appsv1.Deployment
	configMaps  map[client.ObjectKey]*corev1.ConfigMap
	services    map[client.ObjectKey]*corev1.Service
	resources   map[client.ObjectKey]*api.FlinkDeployment
	sessionJobs map[client.ObjectKey]*api.FlinkSessionJob
	blueGreens  []*api.FlinkBlueGreenDeployment
	// flinkPods are the pods that were made for a cluster and have not ended, whatever their labels now say.
	flinkPods map[client.ObjectKey][]*corev1.Pod
}

// read lists dependents before their owners, so that an owner that is missing is really gone, and
// the resources last, so that a status is never older than what the operator did after writing it.
func (s *Simulator) read(ctx context.Context) (*view, error) {
	v := &view{
		now:         s.clock.Now(),
		byUID:       map[types.UID]client.Object{},
		dependents:  map[types.UID][]client.Object{},
		configMaps:  map[client.ObjectKey]*corev1.ConfigMap{},
		services:    map[client.ObjectKey]*corev1.Service{},
		resources:   map[client.ObjectKey]*api.FlinkDeployment{},
		sessionJobs: map[client.ObjectKey]*api.FlinkSessionJob{},
		flinkPods:   map[client.ObjectKey][]*corev1.Pod{},
	}
	for _, list := range []client.ObjectList{
		&corev1.PodList{}, &corev1.ConfigMapList{}, &corev1.ServiceList{}, &networkingv1.IngressList{},
		&appsv1.ReplicaSetList{}, &appsv1.DeploymentList{}, &api.FlinkDeploymentList{}, &api.FlinkSessionJobList{},
		&api.FlinkBlueGreenDeploymentList{},
	} {
		if err := s.client.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("reading a %T: %w", list, err)
		}
		if err := meta.EachListItem(list, func(item runtime.Object) error {
			if obj, ok := item.(client.Object); ok {
				v.objects = append(v.objects, obj)
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(v.objects, func(a, b client.Object) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	for _, obj := range v.objects {
		v.index(obj)
	}
	return v, nil
}

func (v *view) index(obj client.Object) {
	v.byUID[obj.GetUID()] = obj
	for _, owner := range obj.GetOwnerReferences() {
		v.dependents[owner.UID] = append(v.dependents[owner.UID], obj)
	}
	switch key := client.ObjectKeyFromObject(obj); obj := obj.(type) {
	case *corev1.Pod:
		v.pods = append(v.pods, obj)
	case *appsv1.Deployment:
		v.deployments = append(v.deployments, obj)
	case *corev1.ConfigMap:
		v.configMaps[key] = obj
	case *corev1.Service:
		v.services[key] = obj
	case *api.FlinkDeployment:
		v.resources[key] = obj
	case *api.FlinkSessionJob:
		v.sessionJobs[key] = obj
	case *api.FlinkBlueGreenDeployment:
		v.blueGreens = append(v.blueGreens, obj)
	}
}

// dependentsOf returns the objects of one type that an owner has.
func dependentsOf[T client.Object](v *view, owner client.Object) []T {
	var found []T
	for _, obj := range v.dependents[owner.GetUID()] {
		if typed, ok := obj.(T); ok {
			found = append(found, typed)
		}
	}
	return found
}

func ended(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func terminating(obj client.Object) bool { return obj.GetDeletionTimestamp() != nil }
