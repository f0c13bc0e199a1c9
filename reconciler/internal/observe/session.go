package observe

import (
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/facts"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
)

// Guest is a FlinkSessionJob that names a session cluster.
type Guest struct {
	Resource *v1beta1.FlinkSessionJob
	// Record is empty unless Holdfast has deployed the job, and to this cluster.
	Record record.Record
}

// Shelf is the jars that a session cluster has.
type Shelf struct {
	Jars []flink.Jar
	// Err is why they are not known.
	Err error
}

var errNotAsked = errors.New("the session cluster does not answer")

// sessionJob looks at a job on a session cluster. The cluster's HA data is no way to carry one
// job's state, so it counts as absent.
//
// The order matters: a job is listed before its submission ends, and a JobManager that has lost
// a jar has also settled which jobs it recovers.
func (o *Observer) sessionJob(ctx context.Context, s Subject, live bool) (Observation, error) {
	seen := Observation{
		Work: o.Submitter.Work(client.ObjectKeyFromObject(s.Resource)), Shelf: Shelf{Err: errNotAsked},
		HA: plan.HAData{Presence: plan.Absent}, Live: live,
	}
	reader, findPods := o.Cache, podFinder(cachedPods)
	if live {
		reader, findPods = o.Live, ownedPods
	}
	helpers, err := findPods(ctx, reader, s)
	if err != nil {
		return Observation{}, err
	}
	seen.Cluster.addPods(helpers, s)

	if jm := s.Host.Record.JobManager; jm != v1beta1.JobManagerReady && jm != v1beta1.JobManagerNotReady {
		return seen, nil
	}
	if live {
		o.Workers.Aside(ctx, func() { seen.Shelf.Jars, seen.Shelf.Err = s.JobManager(o.HTTP).Jars(ctx) })
	}
	seen.Flink = o.report(ctx, s, live || s.watchesCheckpoints())
	if c := seen.Flink.Checkpoints; live && c != nil && c.Failed > 0 && s.Host.Deployed.HA() == flinkconf.HAKubernetes {
		found, err := readMetadata(ctx, o.Live, s.Resource.GetNamespace(), KindConfigMap, facts.JobHAConfigMaps(s.Host.Name, s.Record.Job.JobID))
		seen.SessionHALost = err == nil && len(found) == 0 // After a failed read, the next look will tell.
	}
	return seen, nil
}

func (o *Observer) guests(ctx context.Context, cluster client.ObjectKey) ([]Guest, error) {
	var list v1beta1.FlinkSessionJobList
	if err := o.Live.List(ctx, &list, client.InNamespace(cluster.Namespace)); err != nil {
		return nil, fmt.Errorf("listing the cluster's session jobs: %w", err)
	}
	var guests []Guest
	for i := range list.Items {
		job := &list.Items[i]
		switch rec, err := record.Read(job); {
		case err == nil && !rec.Foreign && rec.Session == cluster.Name:
			guests = append(guests, Guest{job, rec})
		case job.Spec.DeploymentName == cluster.Name && (!v1beta1.IsCanary(job) || rec.Spec != nil):
			guests = append(guests, Guest{Resource: job})
		}
	}
	return guests, nil
}
