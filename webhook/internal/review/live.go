package review

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/facts"
	"github.com/holdfast-operator/holdfast/shared/history"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/rules"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// readTimeout is well within the API server's wait for a webhook, so that a slow read ends
// in a warning and not in a failed request.
const readTimeout = 2 * time.Second

// Live is a cluster. The reader must not be a cache, and is only asked for single objects.
func Live(reader client.Reader) World { return live{reader} }

type live struct{ reader client.Reader }

func (w live) record(ctx context.Context, stored v1beta1.Object, _ *settings.Resolved) (record.Record, error) {
	switch stored := stored.(type) {
	case v1beta1.JobResource:
		return record.Read(stored)
	case *v1beta1.FlinkBlueGreenDeployment:
		if stored.Status.Active.Color == "" {
			return record.Record{}, nil
		}
		active := &v1beta1.FlinkDeployment{}
		if err := w.get(ctx, clusterOf(stored), active); client.IgnoreNotFound(err) != nil {
			return record.Record{}, fmt.Errorf("reading the active side: %w", err)
		}
		return record.ReadBlueGreen(&stored.Status, active)
	default:
		return record.Record{}, nil
	}
}

// clusterOf returns the name that a resource's job runs under.
func clusterOf(stored v1beta1.Object) client.ObjectKey {
	key := client.ObjectKeyFromObject(stored)
	if bg, ok := stored.(*v1beta1.FlinkBlueGreenDeployment); ok {
		key.Name = bg.Status.Active.Color.SideOf(bg)
	}
	return key
}

func (w live) facts(ctx context.Context, s *settings.Settings, stored v1beta1.Object, r *record.Record) plan.Facts {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	gathered, err := facts.Gather(ctx, w.reader, s, clusterOf(stored), r)
	if err != nil {
		log.FromContext(ctx).Error(err, "Judging without the job's HA data")
	}
	return gathered
}

func (w live) find(ctx context.Context, namespace string, ref rules.Reference) rules.Referent {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	referent, err := facts.Referent(ctx, w.reader, namespace, ref)
	if err != nil {
		log.FromContext(ctx).Error(err, "Judging without the resource that is referred to")
	}
	return referent
}

func (w live) lastStatus(ctx context.Context, created v1beta1.Object) *history.LastStatus {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	last, err := facts.LastStatus(ctx, w.reader, created)
	if err != nil {
		log.FromContext(ctx).Error(err, "Judging without the last status of a deleted resource")
	}
	return last
}

// namespaceGoing is false if that cannot be read: a deletion cannot be held once admitted,
// and the namespace's controller tries again.
func (w live) namespaceGoing(ctx context.Context, name string) bool {
	var namespace corev1.Namespace
	if err := w.get(ctx, client.ObjectKey{Name: name}, &namespace); err != nil {
		log.FromContext(ctx).Error(err, "Judging as if the namespace stays")
		return false
	}
	return namespace.DeletionTimestamp != nil
}

func (w live) get(ctx context.Context, key client.ObjectKey, into client.Object) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	return w.reader.Get(ctx, key, into)
}
