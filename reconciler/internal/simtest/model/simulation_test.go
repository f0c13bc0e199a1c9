package model_test

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// simulation is the simulated cluster, and the story of what has happened in it.
type simulation struct {
	*Cluster
	story []string
}

// broken is what a simulation panics with.
type broken string

func (s *simulation) tell(format string, args ...any) {
	s.story = append(s.story, fmt.Sprintf("%7s  ", s.Elapsed)+fmt.Sprintf(format, args...))
}

func (s *simulation) heard(text string) int {
	return len(slices.DeleteFunc(slices.Clone(s.story), func(line string) bool {
		return !strings.Contains(line, text)
	}))
}

func (s *simulation) fail(format string, args ...any) { panic(broken(fmt.Sprintf(format, args...))) }

func (s *simulation) must(err error) {
	if err != nil {
		s.fail("%v", err)
	}
}

// objects returns what a cluster is made of, in the order of lists.
func (s *simulation) objects(lists ...client.ObjectList) (all []client.Object) {
	if len(lists) == 0 {
		lists = []client.ObjectList{
			&appsv1.DeploymentList{}, &corev1.PodList{}, &corev1.ServiceList{}, &corev1.ConfigMapList{},
		}
	}
	for _, list := range lists {
		s.must(s.Client.List(ctx, list, client.UnsafeDisableDeepCopy))
		s.must(meta.EachListItem(list, func(obj runtime.Object) error {
			if obj := obj.(client.Object); obj.GetLabels()[api.LabelLastStatus] == "" {
				all = append(all, obj)
			}
			return nil
		}))
	}
	return all
}

// pods returns those that have not ended.
func (s *simulation) pods() []client.Object {
	return slices.DeleteFunc(s.objects(&corev1.PodList{}), func(pod client.Object) bool {
		return pod.(*corev1.Pod).Status.Phase == corev1.PodFailed
	})
}

func (s *simulation) stored(path string) (found bool) {
	s.WithStorage(func(storage *model.Storage) { _, found = storage.Snapshot(path) })
	return found
}

// oldSavepoint puts a savepoint from before the job's time in storage, and returns its path.
func (s *simulation) oldSavepoint() string {
	snapshot := model.Snapshot{Path: "s3://state/old/savepoint-1", ID: 7, Savepoint: true, Records: 5}
	s.WithStorage(func(storage *model.Storage) { storage.Put(snapshot) })
	return snapshot.Path
}
