package model

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// GuardWindow is how long after a new cluster's first snapshot the operator may take to set the
// restore guard. Without the plugin, a JobManager that restarts unguarded within it replays, as the docs say it does.
const GuardWindow = 2 * time.Minute

// Promise is one of Holdfast's promises.
type Promise string

// The promises that an Audit checks.
const (
	// KeepsState is that a stateful job never starts from less than it has reached.
	KeepsState Promise = "P1"
	// KeepsHAData is that checkpoint pointers go only once the status has a point as new.
	KeepsHAData Promise = "P2"
	// OneCopy is that copies of a job never overlap, and that a suspended job stays stopped.
	OneCopy Promise = "P4"
)

// Violation is a broken promise.
type Violation struct {
	Promise Promise
	Detail  string
}

func (v Violation) String() string { return string(v.Promise) + " is broken: " + v.Detail }

// Intent is what the resource behind an application says.
type Intent struct {
	Stateful bool
	// Suspended is set once the status confirms the suspend.
	Suspended bool
	// Deleted is set when the resource is gone or going.
	Deleted bool
	// RestorePoints are the paths in the status.
	RestorePoints []string
}

// Audit watches one application for broken promises. The zero value is ready.
type Audit struct {
	Violations []Violation
	// FollowsDeletion holds a stateful resource to the state that a deleted one of its name left in storage.
	FollowsDeletion bool
	// ExcusesStoredPlan lets pass the limit of the restore guard: a JobManager that restarts with
	// its stored plan and without its checkpoint pointers uses the restore path in that plan.
	ExcusesStoredPlan bool

	intent Intent
	// reached is the count in the newest state that the user wants kept. A stateless spec stops it
	// from rising but does not lower it, since that edit may have been refused.
	reached int64
	// newest is the path of that state.
	newest       string
	rewindWanted bool
	// sources are the paths that the user has asked for a start from. Empty state is "".
	sources []string
	// inherited is set while reached is that of a resource that has been deleted.
	inherited bool
	// run is the Deployment, or in a session the submission, that last processed records.
	run struct {
		id, restorePath             string
		firstSnapshot, lastSnapshot time.Time
		// stateless is set if it ever was. Its restore path may then have been removed.
		stateless bool
	}
}

// SetIntent takes note of the resource.
func (a *Audit) SetIntent(intent Intent) {
	if intent.Deleted {
		a.inherited, intent.Stateful = true, a.FollowsDeletion && a.intent.Stateful
		if !a.FollowsDeletion {
			a.reached = 0
		}
	}
	a.intent = intent
}

// Succeed holds a new side of a blue/green deployment to the state that the side before it had reached.
func (a *Audit) Succeed(earlier Audit) {
	a.reached, a.newest, a.inherited = 0, "", earlier.inherited
	if a.intent.Stateful {
		a.reached = earlier.reached
	}
	if earlier.inherited { // That state is all that is left of it.
		a.newest = earlier.newest
	}
}

// AllowRewind declares that the user asked for the next start to be from empty or older state.
func (a *Audit) AllowRewind() { a.rewindWanted = true }

// AllowStartFrom declares that the user asked for a start from a path, or with "" from empty state.
// It excuses one rewind, whenever that comes, and to no other place.
func (a *Audit) AllowStartFrom(path string) {
	if path = cleanPath(path); !slices.Contains(a.sources, path) {
		a.sources = append(a.sources, path)
	}
}

// ForbidRewinds withdraws what has been allowed and not used.
func (a *Audit) ForbidRewinds() { a.rewindWanted, a.sources = false, nil }

// Forget declares that the job is stateless, and so has no state to keep and no guard.
func (a *Audit) Forget() {
	a.reached, a.run.stateless = 0, true
	a.run.firstSnapshot, a.run.lastSnapshot = time.Time{}, time.Time{}
}

// Newest returns the path of the state that the job is held to, or "" if there is none.
func (a *Audit) Newest() string {
	if a.reached == 0 {
		return ""
	}
	return a.newest
}

// chosen reports whether the user asked for a start from path, and spends the request.
func (a *Audit) chosen(path string) bool {
	asked := len(a.sources)
	a.sources = slices.DeleteFunc(a.sources, func(source string) bool { return source == path })
	return len(a.sources) < asked
}

// Overlap reports that a cluster was created beside a pod of the previous one.
func (a *Audit) Overlap(pod string) {
	a.violate(OneCopy, "a new cluster was created while pod %s of the last one still existed", pod)
}

func (a *Audit) violate(p Promise, format string, args ...any) {
	if v := (Violation{p, fmt.Sprintf(format, args...)}); !slices.Contains(a.Violations, v) {
		a.Violations = append(a.Violations, v)
	}
}

func (a *Audit) snapshotCompleted(s Snapshot) {
	if a.run.firstSnapshot.IsZero() {
		a.run.firstSnapshot = s.Time
	}
	a.run.lastSnapshot = s.Time
	a.reach(s.Records, s.Path)
}

func (a *Audit) reach(records int64, path string) {
	if a.intent.Stateful && records >= a.reached {
		a.reached, a.newest = records, path
	}
}

func (a *Audit) ran(j *job) {
	if a.intent.Suspended {
		a.violate(OneCopy, "job %s ran while it was suspended", j.JobID)
	}
}

func (a *Audit) attemptBegan(j *job) {
	m := j.manager
	a.ran(j)
	if slices.ContainsFunc(j.app.live(), func(other *job) bool { return other != j && other.attempt != nil }) {
		a.violate(OneCopy, "job %s ran beside another", j.JobID)
	}

	run, path := m.deployment, m.config.text(optRestorePath)
	if j.config.session {
		run, path = j.Submission, j.RestorePath
	}
	restored, restart := j.attempt.First-1, run == a.run.id
	if a.inherited && !restart {
		if _, kept := m.cluster.Storage.Snapshot(a.newest); !kept || !a.intent.Stateful {
			a.reached = 0
		}
		a.inherited = false
	}
	rewound := restored < a.reached
	unguarded := restart && !j.config.session && (path == a.run.restorePath || path == "" && a.run.stateless) &&
		a.run.lastSnapshot.Sub(a.run.firstSnapshot) < GuardWindow
	pastGuard := restart && j.pointersLost && a.ExcusesStoredPlan
	excused := (unguarded || pastGuard) && !m.config.pluginGuards()
	if rewound && !a.rewindWanted && !excused && (restart || !a.chosen(j.attempt.RestoredFrom)) {
		a.violate(KeepsState, "job %s started at count %d from %s, though its state had reached %d",
			j.JobID, restored, cmp.Or(j.attempt.RestoredFrom, "empty state"), a.reached)
	}
	if !restart && j.startsFromUncommitted(a.reached) && a.intent.Stateful && !a.rewindWanted &&
		!a.chosen(j.attempt.RestoredFrom) {
		a.violate(KeepsState, "job %s started from %s, which committed nothing, so the output after count %d is lost",
			j.JobID, j.attempt.RestoredFrom, a.reached)
	}
	if rewound || !restart {
		a.reached, a.rewindWanted = 0, false
		a.reach(restored, j.attempt.RestoredFrom)
	}
	if !restart {
		a.run.id, a.run.restorePath, a.run.stateless = run, path, false
		a.run.firstSnapshot, a.run.lastSnapshot = time.Time{}, time.Time{}
	}
}

// startsFromUncommitted reports whether the attempt skips records whose output the application
// never committed. The transaction that held them has timed out, or is fenced by this start.
func (j *job) startsFromUncommitted(committed int64) bool {
	from, _ := j.manager.cluster.Storage.Snapshot(j.attempt.RestoredFrom)
	ours := slices.ContainsFunc(j.app.Attempts, func(a *Attempt) bool { return a.JobID == from.JobID })
	return from.WhileRunning && ours && from.Records > committed
}
