package review

import (
	"context"
	"fmt"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
)

// comesBack says what becomes of a new resource whose name a deleted one with state has had. It is empty if there
// was none, or if the new one says where it starts. It refuses nothing, since a prune has to be easy to revert.
func (r Reviewer) comesBack(ctx context.Context, created v1beta1.Object, change plan.Change) string {
	if _, parent := v1beta1.RoleOf(created); change.To == nil || change.To.Spec.Job == nil || parent != "" {
		return ""
	}
	last := r.World.lastStatus(ctx, created)
	switch {
	case last == nil:
		return ""
	case change.RestoreFrom == plan.RestoreLatest:
		return "the job will carry on from the state of the deleted resource of this name: " + last.Where()
	case last.HasSpentRestore(created):
		return fmt.Sprintf("the job will be held: a deleted resource of this name has left %s, and has used this "+
			"value of %s. To go on, run: %s", last.Where(), v1beta1.AnnotationRestoreFrom,
			plan.RecoverCommand(created, ""))
	case change.RestoreFrom != "", last.Prior(plan.InitialPath(change.To.Spec)).Superseded:
		return ""
	default:
		return fmt.Sprintf("the job will be held: a deleted resource of this name has left %s. "+
			"Set the annotation %s to %q to carry on from it, or to a path or %q to give it up",
			last.Where(), v1beta1.AnnotationRestoreFrom, plan.RestoreLatest, plan.RestoreEmpty)
	}
}
