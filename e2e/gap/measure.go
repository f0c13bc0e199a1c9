package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	"github.com/holdfast-operator/holdfast/e2e/rig/cluster"
)

// waitLimit bounds one upgrade.
const waitLimit = 10 * time.Minute

// job is a counter job, and a way to upgrade it.
type job interface {
	key() client.ObjectKey
	// upgrade may return before the job is stopped.
	upgrade(ctx context.Context, image string) error
	// idle reports whether nothing is left to do for a job that has completed a checkpoint.
	idle(context.Context) (bool, error)
}

// arm is one kind of upgrade, with a sample from each round.
type arm struct {
	name    string
	job     job
	image   func(round int) string
	samples []sample
}

// sample is the times of one upgrade. The lab's node has this process's clock.
type sample struct {
	asked, lastRecord, created, firstRecord time.Time
}

// notice is how long the job ran on.
func (s sample) notice() time.Duration { return s.lastRecord.Sub(s.asked) }

func (s sample) gap() time.Duration { return s.firstRecord.Sub(s.lastRecord) }

// swap is the part of the gap before the new Deployment. The rest is Flink's start.
func (s sample) swap() time.Duration { return s.created.Sub(s.lastRecord) }

func (s sample) start() time.Duration { return s.firstRecord.Sub(s.created) }

func (s sample) String() string {
	return fmt.Sprintf("a gap of %.2f s, %.2f s of it before the new Deployment, after running on for %.2f s",
		s.gap().Seconds(), s.swap().Seconds(), s.notice().Seconds())
}

// measure upgrades a job, and returns when it is at rest again.
func measure(ctx context.Context, site *cluster.Rig, j job, image string) (sample, error) {
	ctx, cancel := context.WithTimeout(ctx, waitLimit)
	defer cancel()
	before, err := site.Output(ctx, j.key())
	if err != nil {
		return sample{}, err
	}
	created, err := nextDeployment(ctx, site.Watcher(), j.key().Namespace)
	if err != nil {
		return sample{}, err
	}

	s := sample{asked: time.Now()}
	if err := j.upgrade(ctx, image); err != nil {
		return sample{}, err
	}
	if s.created = <-created; s.created.IsZero() {
		return sample{}, errors.New("no new Deployment was seen")
	}
	output, err := awaitRest(ctx, site, j, len(before))
	if err != nil {
		return sample{}, err
	}
	s.lastRecord, s.firstRecord = output[len(before)-1].LastAt, output[len(before)].FirstAt
	return s, output.Continuous()
}

// nextDeployment tells when one is next created, to a finer grain than its creationTimestamp.
// The channel is closed when the watch ends.
func nextDeployment(ctx context.Context, c client.WithWatch, namespace string) (<-chan time.Time, error) {
	var present appsv1.DeploymentList
	if err := c.List(ctx, &present, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("listing Deployments: %w", err)
	}
	changes, err := c.Watch(ctx, &present,
		&client.ListOptions{Namespace: namespace, Raw: &metav1.ListOptions{ResourceVersion: present.ResourceVersion}})
	if err != nil {
		return nil, fmt.Errorf("watching Deployments: %w", err)
	}
	created := make(chan time.Time, 1)
	go func() {
		defer close(created)
		defer changes.Stop()
		for change := range changes.ResultChan() {
			if change.Type == watch.Added {
				created <- time.Now()
				return
			}
		}
	}()
	return created, nil
}

// awaitRest waits until the attempt that follows the earlier ones has a checkpoint, so that its
// start does not compete with the next.
func awaitRest(ctx context.Context, site *cluster.Rig, j job, earlier int) (rig.Output, error) {
	output, err := site.Storage().AwaitAttempt(ctx, j.key(), earlier)
	if err != nil {
		return nil, err
	}
	err = wait.PollUntilContextTimeout(ctx, time.Second, waitLimit, false, func(
		ctx context.Context,
	) (_ bool, err error) {
		if output, err = site.Output(ctx, j.key()); err != nil || output.Latest().Durable == 0 {
			return false, err
		}
		return j.idle(ctx)
	})
	if err != nil {
		return nil, fmt.Errorf("waiting for %s to come to rest: %w", j.key(), err)
	}
	return output, nil
}
