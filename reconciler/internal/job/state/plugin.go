package state

import (
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
)

// WithPlugin gives a new run under the target the plugin, or the reason that it cannot have it.
// A start from HA data needs none, since it has the restore guard from the outset.
func WithPlugin(j view.Job, t view.Target, run v1beta1.Run) v1beta1.Run {
	hasStateToGuard := driver.For(j.Resource, t.To.Spec).Traits().HasRestoreGuard &&
		plan.KeepsState(t.To, j.Record.State) && !t.To.Batch()
	if !t.To.Job.Plugin || !hasStateToGuard || run.Source == v1beta1.SourceHAData {
		return run
	}
	if run.WithoutPlugin = plan.PluginObstacle(t.To, run.Changelog); j.Image == "" {
		run.WithoutPlugin = "the reconciler has no --image, and so cannot search storage"
	}
	if run.WithoutPlugin == "" {
		run.Plugin = v1beta1.PluginGuarding
	}
	return run
}
