package observe

import (
	"context"
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

// Parallelism is what a running job's vertices have, and what its scheduler is to give them.
type Parallelism struct {
	Vertices flink.Vertices
	// Requirements is nil if the job takes none, or Flink did not say.
	Requirements flink.Requirements
}

// readParallelism asks only of a job with overrides, and only if a task has changed state since
// the last comparison. After a failure it returns nil, and the rest of the report stands.
func readParallelism(ctx context.Context, jm flink.Client, s Subject, job flink.Job) *Parallelism {
	scaling := s.Record.Run.Scaling
	if job.State != v1beta1.JobRunning || job.Modified == scaling.Checked || s.Record.InOperation() || s.Deployed.Reactive() ||
		scaling.Stage == "" && s.Deployed.Option(flinkconf.ParallelismOverrides) == "" {
		return nil
	}
	vertices, err := jm.Vertices(ctx, job.ID)
	if err != nil {
		return nil
	}
	p := &Parallelism{Vertices: vertices}
	if s.Deployed.TakesRequirements() && !scaling.Refused {
		p.Requirements, _ = jm.Requirements(ctx, job.ID) // If that lasts, the deadline of the rescale tells.
	}
	return p
}

// Epoch names what samples of the deployed job are of. Those of another epoch must decide nothing.
func (s Subject) Epoch() string {
	return fmt.Sprintln(s.Resource.GetUID(), s.Record.Run.ID, s.Record.Job.JobID,
		ptr.Deref(s.Deployed.Spec.Job.AutoscalerResetNonce, 0), s.Deployed.Option(flinkconf.ParallelismOverrides))
}
