// Package observe reads a job's cluster: its Kubernetes objects, its JobManager and its HA data.
//
// It always goes by the deployed spec, so that a refused one cannot blind it, and it keeps
// what it could not see apart from what is not there.
package observe

import (
	"context"
	"errors"
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/jar/submit"
	"github.com/holdfast-operator/holdfast/reconciler/internal/ha"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/runtime/workerlimit"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/facts"
	"github.com/holdfast-operator/holdfast/shared/plan"
)

// Observer reads clusters.
type Observer struct {
	// Cache holds only what Holdfast has labelled, and may be behind. It needs [PodIndex].
	Cache client.Reader
	Live  client.Reader
	HTTP  *http.Client
	// LastLog may be nil.
	LastLog   LastLog
	HA        ha.Stores
	Submitter *submit.Runner
	// Workers may be nil.
	Workers *workerlimit.Pool
}

// FromCache observes without a call to the API server. That is enough to see that all is well,
// and never enough to act on.
func (o *Observer) FromCache(ctx context.Context, s view.Subject) (view.Observation, error) {
	if !traitsOf(s).OwnsCluster {
		return o.sessionJob(ctx, s, false)
	}
	cluster, err := readCluster(ctx, o.Cache, s, cachedPods)
	if err != nil {
		return view.Observation{}, err
	}
	return view.Observation{
		Cluster: cluster,
		Flink:   o.ask(ctx, s, cluster, watchesCheckpoints(s)),
		HA:      plan.HAData{Presence: plan.Unknown, Err: errors.New("not read")},
	}, nil
}

// FromServer reads everything live.
func (o *Observer) FromServer(ctx context.Context, s view.Subject) (seen view.Observation, err error) {
	if traitsOf(s).OwnsCluster {
		seen, err = o.ownCluster(ctx, s)
	} else {
		seen, err = o.sessionJob(ctx, s, true)
	}
	firstStartToCome := s.Deployed == nil && s.Resource.ApplicationSpec().Job != nil && !s.IsStandby()
	if err == nil && (firstStartToCome || s.Record.History.LastStatusLeft) {
		seen.LastStatus, err = facts.LastStatus(ctx, o.Live, s.Resource)
	}
	return seen, err
}

func (o *Observer) ownCluster(ctx context.Context, s view.Subject) (view.Observation, error) {
	cluster, err := readCluster(ctx, o.Live, s, livePods)
	if err != nil {
		return view.Observation{}, err
	}
	if cluster.ClientFiles, err = readClientFiles(ctx, o.Live, s, cluster.Deployment); err != nil {
		return view.Observation{}, err
	}
	seen := view.Observation{Cluster: cluster, Flink: o.ask(ctx, s, cluster, true), Live: true}
	if s.Deployed == nil {
		seen.PriorHA, err = o.priorHA(ctx, s)
		return seen, err
	}

	o.explainCrashes(ctx, s, cluster.Pods)

	if !traitsOf(s).RunsJob {
		if seen.SessionJobs, err = o.sessionJobs(ctx, client.ObjectKeyFromObject(s.Resource)); err != nil {
			return view.Observation{}, err
		}
	}
	// HA data is read last. If the pods were gone by then, it can no longer change.
	err = o.readHA(ctx, s, &seen)
	return seen, err
}

// watchesCheckpoints reports whether they matter at rest. Those of a stateless job that takes none
// do only to two checks, and to a switch.
func watchesCheckpoints(s view.Subject) bool {
	if known := s.Record.Run.Checkpointing; known == nil || known.PeriodSeconds > 0 {
		return true
	}
	return s.Deployed != nil && (s.Deployed.Spec.Job.NamedMode() != v1beta1.UpgradeModeStateless ||
		s.Deployed.Job.HealthCheck || !s.Record.Stable || s.IsStandby())
}
