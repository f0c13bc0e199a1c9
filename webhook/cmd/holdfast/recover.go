package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/specdiff"
	"github.com/holdfast-operator/holdfast/webhook/internal/status"
)

const recoverHelp = `Sets ` + v1beta1.AnnotationRestoreFrom + `, which restarts the job once, in whatever phase it is:

  latest  from the newest state that can be found
  empty   with no state
  PATH    from that savepoint or checkpoint

If the same value has been used before, the annotation is removed first, and set again once the
reconciler has seen that.`

const pollInterval = 250 * time.Millisecond

type recoverCommand struct {
	from    plan.RestoreFrom
	timeout time.Duration
}

func newRecover(c *connection) *cobra.Command {
	var r recoverCommand
	cmd := onTarget(&cobra.Command{
		Use:   "recover [sessionjob/]NAME --from latest|empty|PATH",
		Short: "Restart a job from the state that you name",
		Long:  recoverHelp,
	}, c, r.run)
	from := cmd.Flags().String("from", "", "the `state` to restart from: latest, empty, or the path of a savepoint or checkpoint")
	cmd.Flags().DurationVar(&r.timeout, "timeout", time.Minute, "how long to wait for the reconciler to forget a value that has been used")
	completeFlag(cmd, "from", oneOf(plan.RestoreLatest, plan.RestoreEmpty))
	completeFlag(cmd, "timeout", cobra.NoFileCompletions)

	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		switch r.from, err = plan.ParseRestoreFrom(*from); {
		case err != nil:
			return fmt.Errorf("--from: %w", err)
		case r.from == "":
			return errors.New("--from is needed: latest, empty, or the path of a savepoint or checkpoint")
		case r.timeout <= 0:
			return errors.New("--timeout must be above 0")
		default:
			return nil
		}
	}
	return cmd
}

func (r *recoverCommand) run(ctx context.Context, t *target) error {
	job, ok := t.resource.(v1beta1.JobResource)
	if !ok {
		return fmt.Errorf("%s keeps its state in its active side: name that FlinkDeployment, which holdfast status shows", t)
	}
	if job.ApplicationSpec().Job == nil {
		return fmt.Errorf("%s is a session cluster, and has no job to restart", t)
	}
	// A value that does not parse is replaced, and was never going to be carried out.
	pending, _ := plan.PendingRestore(t.resource.GetAnnotations(), deployed(t.resource))
	if r.isSpent(t.resource) {
		if err := r.unspend(ctx, t); err != nil {
			return err
		}
	}
	if err := t.annotate(ctx, v1beta1.AnnotationRestoreFrom, new(string(r.from))); err != nil {
		return err
	}

	t.say("Set %s=%s on %s.", v1beta1.AnnotationRestoreFrom, shown(r.from), t)
	if pending == r.from {
		t.say("That had been asked for already, and is carried out once.")
	} else if pending != "" {
		t.say("That replaces %s, which had not been carried out.", shown(pending))
	}
	t.say("%s", consequence(r.from))
	if status.AbortPending(job) {
		t.say("An abort has yet to be carried out, and gives this restore up too. Run this again after it.")
	}
	t.notePause()
	return nil
}

func (r *recoverCommand) isSpent(resource v1beta1.Object) bool {
	return slices.Contains(deployed(resource).SpentRestores, string(r.from))
}

// unspend has the reconciler forget the values that it has acted on, which it does when it sees no annotation.
// After a failure the old value is not put back: it may have been forgotten by then, and would act again.
func (r *recoverCommand) unspend(ctx context.Context, t *target) error {
	others := slices.DeleteFunc(slices.Clone(deployed(t.resource).SpentRestores), func(v string) bool { return v == string(r.from) })
	if err := t.annotate(ctx, v1beta1.AnnotationRestoreFrom, nil); err != nil {
		return err
	}
	t.say("This value has been used before. Removed %s, and waiting up to %s for the reconciler to see that.", v1beta1.AnnotationRestoreFrom, r.timeout)
	for _, value := range others {
		t.say("It also forgets %s: if a manifest still has that value, applying it restarts the job from there.", shown(plan.RestoreFrom(value)))
	}

	waiting, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	err := wait.PollUntilContextCancel(waiting, pollInterval, true, func(ctx context.Context) (bool, error) {
		if err := t.read(ctx); err != nil || !r.isSpent(t.resource) {
			return true, err
		}
		if _, back := t.resource.GetAnnotations()[v1beta1.AnnotationRestoreFrom]; back {
			return true, errors.New("something has put the annotation back, such as a GitOps sync; remove it at the source")
		}
		return false, nil
	})
	if err != nil && waiting.Err() != nil {
		err = fmt.Errorf("the reconciler has not seen the annotation's removal within %s; check that it is running", r.timeout)
	}
	if err != nil {
		return fmt.Errorf("no restore was asked for, so run this again: %w", err)
	}
	return nil
}

// consequence says what a restore gives up.
func consequence(from plan.RestoreFrom) string {
	switch from {
	case plan.RestoreEmpty:
		return "The job restarts with no state. All the state that it has is given up."
	case plan.RestoreLatest:
		return "The job restarts from the newest state that can be found, or stalls if none can. Any progress since that state is given up."
	default:
		return "The job restarts from that path. Its present state is given up, with all progress since that snapshot."
	}
}

func shown(from plan.RestoreFrom) string { return specdiff.Redact(string(from)) }
