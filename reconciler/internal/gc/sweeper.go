// Package gc removes what FlinkDeployments that no longer exist have left behind: HA ConfigMaps,
// which have no owner for Kubernetes to go by, and helper pods that have lost theirs. It also
// removes the last statuses of deleted resources, once they are old.
//
// Leaving garbage costs little, and removing HA data that is in use loses a job's state. So
// every doubt, and every read that fails, leaves the object where it is.
package gc

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

const (
	// sweepTimeout frees the sweeper from a call that never returns.
	sweepTimeout = 10 * time.Minute
	// longestRest is for garbage that comes with no deletion, as from a backup.
	longestRest = 24 * time.Hour
)

// Sweeper is a runnable that sweeps at intervals.
type Sweeper struct {
	Settings settings.Source
	// Live reads from the API server, not from a cache.
	Live   client.Reader
	Writer client.Writer
	Clock  clock.Clock
	// Swept, if set, is told of each sweep.
	Swept func(Tally)

	suspects suspects
	// restUntil is set by a sweep that found every object in use, and deleted ends the rest.
	restUntil time.Time
	deleted   atomic.Bool
}

// Watch lets the sweeper rest while no FlinkDeployment goes.
func (s *Sweeper) Watch(ctx context.Context, informers cache.Informers) error {
	informer, err := informers.GetInformer(ctx, &v1beta1.FlinkDeployment{})
	if err == nil {
		_, err = informer.AddEventHandler(
			toolscache.ResourceEventHandlerFuncs{DeleteFunc: func(any) { s.deleted.Store(true) }})
	}
	return err
}

// NeedLeaderElection implements [manager.LeaderElectionRunnable].
func (*Sweeper) NeedLeaderElection() bool { return true }

// Start implements [manager.Runnable]. It waits first, since a new leader has jobs to see to.
func (s *Sweeper) Start(ctx context.Context) error {
	for {
		select {
		case <-s.Clock.After(s.Settings.Current().GC.Interval):
			if s.deleted.Swap(false) || !s.Clock.Now().Before(s.restUntil) {
				s.Sweep(ctx)
			}
		case <-ctx.Done():
			return nil
		}
	}
}

// Sweep lists the watched namespaces once, and removes what has been garbage for the grace
// period. What fails is logged, and left to a later sweep. Calls must not overlap.
func (s *Sweeper) Sweep(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, sweepTimeout)
	defer cancel()
	current := s.Settings.Current()
	r := &round{read: reader{s.Live}, writer: s.Writer, log: log.FromContext(ctx).WithName("gc")}

	watched := current.Operator.Namespaces()
	if len(watched) == 0 {
		watched = []string{metav1.NamespaceAll}
	}
	var garbage []candidate
	for _, namespace := range watched {
		garbage = append(garbage, r.findGarbage(ctx, namespace, s.Clock.Now().Add(-current.GC.LastStatusAge))...)
	}

	now := s.Clock.Now()
	s.suspects = s.suspects.next(garbage, now)
	for _, c := range garbage {
		if due := s.suspects[c.revision].Add(current.GC.GracePeriod); now.Before(due) {
			r.passOver(c, "its grace period lasts until "+due.UTC().Format(time.RFC3339))
		} else if !r.collect(ctx, c, current.GC.ReportOnly) {
			delete(s.suspects, c.revision)
		}
	}
	if s.restUntil = now; r.Tally == (Tally{InUse: r.InUse}) {
		s.restUntil = now.Add(longestRest)
	}
	r.log.Info("Swept", "inUse", r.InUse, "passedOver", r.PassedOver, "wouldRemove", r.WouldRemove, "removed",
		r.Removed)
	if s.Swept != nil {
		s.Swept(r.Tally)
	}
}

// Tally is what one sweep did with the objects that it found.
type Tally struct {
	InUse, PassedOver, WouldRemove, Removed int
	// Failed reports that a read or a deletion failed.
	Failed bool
}

// round is one sweep.
type round struct {
	read   reader
	writer client.Writer
	log    logr.Logger

	Tally
}

// findGarbage returns what nothing needs, in one namespace or in all. That includes the last statuses of resources
// that were deleted before a time.
func (r *round) findGarbage(ctx context.Context, scope string, deletedBefore time.Time) []candidate {
	var ownerless map[string][]candidate
	garbage, err := r.read.lastStatuses(ctx, scope, deletedBefore)
	if err == nil {
		ownerless, err = r.findOwnerless(ctx, scope)
	}
	if err != nil {
		r.Failed = true
		r.log.Error(err, "Could not sweep", "namespace", scope)
	}
	for _, namespace := range slices.Sorted(maps.Keys(ownerless)) {
		running, err := r.read.clusters(ctx, namespace)
		r.Failed = r.Failed || err != nil
		for _, c := range ownerless[namespace] {
			if reason := reprieve(c, running, err); reason != "" {
				r.passOver(c, reason)
			} else {
				garbage = append(garbage, c)
			}
		}
	}
	return garbage
}

// findOwnerless returns, by namespace, the candidates that no FlinkDeployment has a claim to.
// It reads those last, so that the owner of a new object is seen.
func (r *round) findOwnerless(ctx context.Context, scope string) (map[string][]candidate, error) {
	candidates, err := r.read.candidates(ctx, scope)
	if err != nil || len(candidates) == 0 {
		return nil, err
	}
	owners, err := r.read.resources(ctx, scope)
	if err != nil {
		return nil, err
	}
	ownerless := map[string][]candidate{}
	for _, c := range candidates {
		switch reason := reprieve(c, owners, nil); {
		case owners.hasOwner(c):
			r.InUse++ // Too many for a line each.
		case reason != "":
			r.passOver(c, reason)
		default:
			ownerless[c.key.Namespace] = append(ownerless[c.key.Namespace], c)
		}
	}
	return ownerless, nil
}

// collect reads once more, and deletes c unless it has changed. It reports whether c is still garbage.
func (r *round) collect(ctx context.Context, c candidate, reportOnly bool) (stillGarbage bool) {
	newcomers, err := r.read.newcomers(ctx, c)
	r.Failed = r.Failed || err != nil
	if reason := reprieve(c, newcomers, err); reason != "" {
		r.passOver(c, reason)
		return false
	}
	if reportOnly {
		r.WouldRemove++
		r.about(c).Info("Would remove what a deleted FlinkDeployment left")
		return true
	}
	switch err := r.writer.Delete(ctx, c.kind.object(c.key),
		client.Preconditions{UID: &c.uid, ResourceVersion: &c.version}); {
	case err == nil:
		r.Removed++
		r.about(c).Info("Removed what a deleted FlinkDeployment left")
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		r.passOver(c, "it has changed or gone since it was read")
	default:
		r.Failed = true
		r.passOver(c, fmt.Sprintf("deleting it failed: %v", err))
		return true
	}
	return false
}

func (r *round) passOver(c candidate, reason string) {
	r.PassedOver++
	r.about(c).Info("Passed over", "reason", reason)
}

func (r *round) about(c candidate) logr.Logger {
	return r.log.WithValues("kind", c.kind.Kind, "namespace", c.key.Namespace, "name", c.key.Name, "ownerUID", c.owner)
}
