package gate

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/annotation"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/helperpod"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/runrecord"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/snapshots"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/history"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
)

var searching = outcome.Waiting(v1beta1.ReasonSearching,
	"Looking in storage for state that an earlier resource of this name has left")

// readHistory records what has been left under this name, in storage and in the namespace. It holds the start until
// it knows, however long that takes, or until the user says to go on without.
func readHistory(in Input) Result {
	r, wanted, read := in.pass(), in.Target.To, priorQuery(in)
	if in.Image == "" || len(read.CheckpointDirs) == 0 {
		return withoutStorage(in).pass()
	}
	if annotation.SkipsLookup(in.Job) && !latestNeedsStorage(in) {
		r.Record, r.Requests = helperpod.Track(in.Job, action.Lookup, "skipped")
		return r.then(skipLookup(v1beta1.AnnotationSkipLookup))
	}
	// "latest" asks again, as the earlier job may have kept running since, in another Kubernetes cluster.
	latest := in.Target.RestoreFrom == plan.RestoreLatest
	var answer *lookup.Answer
	r.Record, answer, r.Requests = helperpod.Lookup(in.Job, helperpod.Query{
		Spec: wanted, Drafter: driver.Of(in.Subject),
		Build:   func(view.Job) lookup.Query { return lookup.Query{History: read} },
		Subject: []string{"history", fmt.Sprint(in.Resource.GetGeneration(), latest, len(read.Left))},
	})
	if answer != nil {
		r.Events = append(r.Events, uncommittedWarning(answer.Named)...)
		r.Input = withPrior(r.Input, answer.Prior)
	}
	if r.Record.Lookup.Done {
		return r
	}
	return r.through([]Gate{dependenciesExist, storageReadable})
}

// priorQuery asks for the history of this name as any kind of resource, here and where a deleted resource kept it.
func priorQuery(in Input) *lookup.ReadHistory {
	wanted, last := in.Target.To, ptr.Deref(in.Seen.LastStatus, history.LastStatus{})
	read := runrecord.Read(in.Job, runrecord.Folder(wanted), last.Folder, in.Record.History.Folder)
	read.Namesakes, read.Left = history.OtherKinds(in.Resource), last.Records
	if len(last.Records) == 0 { // Nothing says which side was the active one in the end.
		read.Namesakes = append(read.Namesakes, history.OfSides(in.Resource)...)
	}
	read.Initial, read.Source = plan.InitialPath(wanted.Spec), in.Target.NamedPath(in.Facts())
	return read
}

// withoutStorage goes by the last status of a deleted resource alone.
func withoutStorage(in Input) Input {
	if last := in.Seen.LastStatus; last != nil {
		return withPrior(in, &lookup.Prior{PriorState: last.Prior(plan.InitialPath(in.Target.To.Spec))})
	}
	return withPrior(in, nil)
}

// withPrior records what has been left under this name, which may be nil.
func withPrior(in Input, prior *lookup.Prior) Input {
	if in.Record.State.Prior = nil; prior == nil {
		return in
	}
	in.Record.State.Prior = &prior.PriorState
	if prior.Time.After(in.Record.History.Time.Time) {
		in.Record.History.Time = record.Stamp(prior.Time.Time)
	}
	if prior.Newest != nil {
		in.Record = snapshots.AddRestorePoint(in.Job, *prior.Newest)
	}
	if prior.Newest != nil || prior.NotFound {
		// The hold has to outlast an edit of the checkpoint folder.
		in.Record.History.Folder = cmp.Or(in.Record.History.Folder, runrecord.Folder(in.Target.To))
		// A restore-from that was left in Git for the earlier resource says nothing about the state that it has left.
		in.Record, in.Target = annotation.SpendFromHistory(in.Job, in.Target, prior.SpentRestore)
	}
	return in
}

// dependenciesExist holds a search that fails while the job could not start either, as when a namespace comes back
// piece by piece. What is missing is then the cause to name, and not the storage.
func dependenciesExist(in Input) Result {
	wanted := in.Target.To
	if !wanted.Job.Preflight || in.Record.Lookup.Failures.Count == 0 {
		return in.pass()
	}
	cluster, err := driver.Of(in.Subject).Draft(in.Job, wanted)
	if err != nil {
		return in.pass() // Only a suspended spec gets this far without rendering.
	}
	r := in.hold(searching)
	switch found, request := in.Answers.DryRun, &r.Record.Lookup; {
	case found == nil:
		r.DryRun = &view.DryRun{Cluster: cluster}
	case len(found.Faults) > 0:
		request.Fault = outcome.Scrub(strings.Join(found.Faults, "; "), wanted)
		r.Hold = outcome.Waiting(v1beta1.ReasonPreflight, "Waiting for what the job's pods need: "+request.Fault)
		if helperpod.Overdue(in.Job, *request, wanted) {
			r.Hold = outcome.Stall(v1beta1.ReasonPreflightFailed, "The job cannot start: "+request.Fault+
				". It starts once the cause or the spec is corrected; to go on regardless, "+driver.SkipPreflight)
		}
	case found.Err != nil:
	case request.Fault != "":
		*request = v1beta1.HelperRequest{} // The attempts so far could not have succeeded.
	default:
		return in.pass()
	}
	return r
}
