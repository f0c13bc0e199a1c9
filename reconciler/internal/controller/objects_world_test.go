package controller_test

import (
	"context"
	"maps"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/render"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

// objectReader reads the objects that make up a Flink cluster.
type objectReader struct {
	ctx    context.Context
	client client.Reader
}

func (o objectReader) all() []client.Object {
	GinkgoHelper()
	var all []client.Object
	for _, list := range []client.ObjectList{
		&appsv1.DeploymentList{}, &corev1.PodList{}, &corev1.ServiceList{}, &corev1.ConfigMapList{},
	} {
		Expect(o.client.List(o.ctx, list)).To(Succeed())
		Expect(meta.EachListItem(list, func(obj runtime.Object) error {
			if obj := obj.(client.Object); obj.GetLabels()[api.LabelLastStatus] == "" {
				all = append(all, obj)
			}
			return nil
		})).To(Succeed())
	}
	return all
}

func (o objectReader) names() []string {
	GinkgoHelper()
	names := map[string]bool{}
	for _, obj := range o.all() {
		names[obj.GetName()] = true
	}
	return slices.Sorted(maps.Keys(names))
}

func (o objectReader) jobManagers() *appsv1.Deployment {
	GinkgoHelper()
	var d appsv1.Deployment
	Expect(o.client.Get(o.ctx, Key, &d)).To(Succeed())
	return &d
}

func (o objectReader) taskManagers() *appsv1.Deployment {
	GinkgoHelper()
	var d appsv1.Deployment
	Expect(o.client.Get(o.ctx, client.ObjectKey{Namespace: Key.Namespace, Name: "counter-taskmanager"}, &d)).
		To(Succeed())
	return &d
}

func (o objectReader) roles() []rbacv1.Role {
	GinkgoHelper()
	var roles rbacv1.RoleList
	Expect(o.client.List(o.ctx, &roles)).To(Succeed())
	return roles.Items
}

// restorePathInFile returns what the next JobManager would start from.
func (o objectReader) restorePathInFile() string {
	GinkgoHelper()
	var cm corev1.ConfigMap
	Expect(o.client.Get(o.ctx, client.ObjectKey{Namespace: Key.Namespace, Name: render.ConfigMapName(Key.Name)}, &cm)).
		To(Succeed())
	_, config, err := flinkconf.Load(cm.Data)
	Expect(err).NotTo(HaveOccurred())
	return flinkconf.Merge(config)[flinkconf.RestorePath]
}
