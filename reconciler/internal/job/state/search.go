package state

import (
	"fmt"
	"path"
	"strings"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/annotation"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/driver"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/helperpod"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/runrecord"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/redact"
)

// TrackCheckpointRoot notes where the job really puts its checkpoints, and whether they can be searched for there.
func TrackCheckpointRoot(j view.Job) record.Record {
	if j.RunsOn().Deployed == nil { // Without its cluster, where a session job keeps its state is not known.
		return j.Record
	}
	state := &j.Record.State
	if c := j.Checkpoints(); c != nil && c.Completed != nil {
		root, _, found := strings.Cut(c.Completed.Path, "/"+string(j.Record.Job.JobID)+"/chk-")
		configured := flinkconf.Location(root) == flinkconf.Location(j.Deployed.Option(flinkconf.CheckpointDir))
		if state.CheckpointRoot = ""; found && !configured {
			state.CheckpointRoot = root
		}
	}
	state.Searchable = j.Image != "" && j.Record.KeepsState() && plan.Searchable(j.Deployed, *state)
	return j.Record
}

// Search asks storage what it has to before a start: for the job's newest state if the plan needs that, and whether
// the job has run elsewhere. The outcome is zero once that is over.
// All pods must be gone, or a newer checkpoint could follow.
func Search(j view.Job, t view.Target) (record.Record, view.Target, outcome.Outcome, action.Requests) {
	searches := j.Plan(t).Source == plan.SourceStorage
	rec, answer, requests := helperpod.Lookup(j, searchQuery(j, t, searches))
	if j.Record = rec; answer != nil {
		rec, next, settled, events := catchUp(j, t, answer.Prior)
		if j, t, requests = j.With(rec), next, requests.And(action.Send(events...)); settled || !searches {
			return j.Record, t, staleHold(j), requests
		}
	}
	if hold := staleHold(j); !hold.IsZero() {
		return j.Record, t, hold, requests
	}
	if !searches {
		rec, waiting, skipped := awaitHistory(j, t)
		return rec, t, waiting, requests.And(skipped)
	}
	rec, t, searching, events := judgeSearch(j, t, answer)
	return rec, t, searching, requests.And(action.Send(events...))
}

// judgeSearch records what a search has found. The answer is nil if there is none yet.
func judgeSearch(
	j view.Job, t view.Target, answer *lookup.Answer,
) (_ record.Record, _ view.Target, searching outcome.Outcome, events []outcome.Event) {
	switch cause, lasting := helperpod.LookupFailure(j, t.To); {
	case answer == nil && !lasting:
		searching = outcome.Waiting(v1beta1.ReasonSearching,
			"Looking in storage for the job's newest checkpoint or savepoint")
	case answer == nil && !t.To.Suspended():
		_, advice := plan.Explain(plan.StateGone, t.Change, j.Facts())
		searching = outcome.Stallf(v1beta1.ReasonStorageUnreadable, "The job's newest state is only in its storage, "+
			"which could not be read: %s. That is retried. Or: %s", cause, advice)
	case answer != nil && isNewest(j, t, answer):
		j.Record, events = foundAt(j, *answer.Newest)
	case answer != nil && neverCheckpointed(j, answer.Newest):
		j.Record.Progress().Rebased(j.Record.State.Base)
	default:
		j.Record.State.Missing, j.Record.State.Unsearched = true, answer == nil
		if answer != nil && answer.Newest != nil && answer.Newest.WhileRunning {
			j.Record.State.Uncommitted = answer.Newest.Path
		}
		j.Record, t = annotation.DropRestore(j, t)
	}
	return j.Record, t, searching, events
}

// foundAt makes what a search has found the base.
func foundAt(j view.Job, point v1beta1.RestorePoint) (record.Record, []outcome.Event) {
	// The writer on record stands, unless the job may have moved on unseen.
	// State that was taken back is another spec's.
	if j.Record.State.Progress != v1beta1.ProgressCheckpointed || j.Record.Run.Source == v1beta1.SourceHAData {
		j.Record = advanced(j)
	}
	return rebaseOnFound(j, point)
}

func rebaseOnFound(j view.Job, point v1beta1.RestorePoint) (record.Record, []outcome.Event) {
	rec, events := rebase(j, point)
	message := "The job's newest state is " + redact.URLs(point.Path)
	return rec, append(events, outcome.Note(outcome.EventStateFound, message))
}

// neverCheckpointed reports whether a search shows that the job has committed nothing since its base.
// Any checkpoint would still be there.
func neverCheckpointed(j view.Job, found *v1beta1.RestorePoint) bool {
	nothingCommitted := found == nil || found.WhileRunning && fallsBackToBase(j)
	noCheckpointSeen := j.Record.State.Progress == v1beta1.ProgressPossible || onlyAskedToStop(j)
	return noCheckpointSeen && j.Deployed.RetainsCheckpoint(v1beta1.JobCanceled) && nothingCommitted
}

// onlyAskedToStop reports whether the one sign of state beyond the base is a savepoint that a search would find.
func onlyAskedToStop(j view.Job) bool {
	state, prefix := j.Record.State, j.Record.State.SavepointPrefix
	findable := plan.Readable(prefix) && !strings.Contains(prefix, redact.Hidden) &&
		lookup.CanTellSavepoints(j.Record.Job.JobID, path.Dir(prefix))
	return state.OnlyStopping && findable && !j.Seen.HA.NewerThan(state.Base)
}

// isNewest reports whether what was found is sure to be the job's newest state.
func isNewest(j view.Job, t view.Target, answer *lookup.Answer) bool {
	state, found := j.Record.State, answer.Newest
	stopping := state.SavepointPrefix != ""
	switch {
	case found == nil, found.WhileRunning, found.CheckpointID < state.Checkpoint.ID,
		state.HACheckpoint != nil && found.CheckpointID < state.HACheckpoint.CheckpointID:
		return false
	case stopping && !lookup.CanTellSavepoints(j.Record.Job.JobID, path.Dir(state.SavepointPrefix)):
		return false // The job may have stopped with a savepoint that the search had to pass over.
	case answer.Mixed:
		return state.Rewound // The lower ids are then known to be those of the run that went back.
	default:
		// A job that ends deletes its checkpoints, and a savepoint that is left may be from long before.
		return answer.Checkpointed || stopping || t.RestoreFrom == plan.RestoreLatest
	}
}

// searchQuery asks what has to be known before the target starts. The pod takes after the target.
func searchQuery(j view.Job, t view.Target, searches bool) helperpod.Query {
	return helperpod.Query{
		Spec: t.To, Drafter: driver.Of(j.Subject),
		Subject: []string{
			"search", j.Record.Run.ID, string(j.Record.Job.JobID), fmt.Sprint(t.Generation, searches),
			string(t.RestoreFrom),
		},
		Build: func(j view.Job) (query lookup.Query) {
			if searches {
				query.Search = new(runrecord.WhereToSearch(j, t.To))
			}
			if followsHistory(j, t) && (!searches || !annotation.SkipsFailedLookup(j)) {
				query.History = readHistory(j, t)
			}
			return query
		},
	}
}
