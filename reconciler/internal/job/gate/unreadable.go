package gate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/annotation"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/helperpod"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/redact"
)

// storageReadable holds a first start whose search of storage has no answer yet. If the search keeps failing, it says
// how to go on without. restore-from is not enough for that: it may have been left in Git,
// and only the history can tell.
func storageReadable(in Input) Result {
	cause, lasting := helperpod.LookupFailure(in.Job, in.Target.To)
	if !lasting {
		return in.hold(searching)
	}
	// If holdfast recover has named a path or empty state for this very resource, that gives up whatever storage has.
	recovery, _ := plan.PendingRecovery(in.Resource, in.Record.Deployed) // A bad value never gets this far.
	if recovery.From != "" && recovery.From != plan.RestoreLatest {
		return skipLookup("holdfast recover")(in)
	}

	advice := fmt.Sprintf("To start from %s and give up any such state, run", sourceWithoutLookup(in))
	if latestNeedsStorage(in) {
		advice = fmt.Sprintf("To start without it, set the annotation %s to a path or to %q, and run",
			v1beta1.AnnotationRestoreFrom, plan.RestoreEmpty)
	}
	return in.hold(outcome.Stallf(v1beta1.ReasonStorageUnreadable,
		"The first start waits for the job's storage, where an earlier resource of this name may have left state. "+
			"It could not be read: %s. That is retried, and the start goes on by itself. %s: %s",
		cause, advice, annotation.SkipLookupCommand(in.Job)))
}

// skipLookup ends the search of storage, with one Warning. It holds nothing.
func skipLookup(askedBy string) Gate {
	return func(in Input) Result {
		r := withoutStorage(in).pass()
		if !in.Record.Lookup.Done {
			message := "Storage is not searched for state that an earlier resource of this name left there, as " +
				askedBy + " asks"
			r.Record.Lookup = helperpod.Done(in.Record.Lookup)
			r.Requests = action.Send(outcome.Warn(outcome.EventLookupSkipped, message).Sent(outcome.BeforeStore))
		}
		return r
	}
}

// latestNeedsStorage reports whether restore-from asks for the latest state, and only storage can say which that is.
func latestNeedsStorage(in Input) bool {
	known := in.Seen.LastStatus != nil && in.Seen.LastStatus.Newest != nil
	return in.Target.RestoreFrom == plan.RestoreLatest && !known && !slices.ContainsFunc(in.Seen.PriorHA, isPresent)
}

func sourceWithoutLookup(in Input) string {
	t := in.Target
	initial := plan.RestoreFrom(plan.InitialPath(t.To.Spec))
	switch from := cmp.Or(t.RestoreFrom, initial, plan.RestoreEmpty); from {
	case plan.RestoreEmpty:
		return "empty state"
	case plan.RestoreLatest:
		if last := in.Seen.LastStatus; last != nil && last.Newest != nil {
			return last.Newest.Path
		}
		return "HA data"
	default:
		return redact.URLs(string(from))
	}
}
