package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"

	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

const largestChange = 1000

// massChange makes one edit that needs a restart to many jobs. No savepoint of the fleet ever
// completes, so the upgrades that begin are all there at the end, to be counted.
func (b *bench) massChange(ctx context.Context) error {
	changed := make([]*api.FlinkDeployment, min(largestChange, b.fleet.size))
	began := time.Now()
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(loaders)
	for i := range changed {
		group.Go(func() (err error) {
			changed[i], err = b.fleet.patch(groupCtx, b.fleet.nth(i), `{"spec":{"restartNonce":1}}`)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	var upgrading, queued int
	for _, fd := range changed {
		if err := b.fleet.awaitStatus(ctx, fd, func(status *api.FlinkDeploymentStatus) (bool, error) {
			switch ready := meta.FindStatusCondition(status.Conditions, api.ConditionReady); {
			case status.Operation != nil && status.Operation.Phase == api.PhaseSavepointing:
				upgrading++
			case ready != nil && ready.Reason == string(api.ReasonQueued) && status.JobStatus.State == api.JobRunning:
				queued++
			default:
				return false, nil
			}
			return true, nil
		}); err != nil {
			return err
		}
	}
	b.table.set("One edit to many jobs: upgrading, running and queued, all known after",
		fmt.Sprintf("%d, %d, %s", upgrading, queued, seconds(time.Since(began))))
	return nil
}
