package model_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast-operator/holdfast/e2e/sim"
	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
)

// auditor checks the promises that the simulator cannot see, and tells the simulator's audit what the user has allowed.
type auditor struct {
	*simulation
	world *world
	// invariant, if set, is checked whenever time has passed.
	invariant func()
	// leaked is a jar that was fetched with the operator's header.
	leaked string
	// haReadFailed is set once the pass has failed to read HA data, and haDeletedUnread if it has then deleted some.
	haReadFailed, haDeletedUnread bool
	// disposed are the paths of snapshots that have just gone, and were to take their files along.
	disposed []string
}

// allowStartFrom tells the audit that the user has asked for a start from a path, or with "" from empty state.
func (a *auditor) allowStartFrom(path string) {
	jobs := []*sim.Job{a.world.job}
	if a.world.pair != nil {
		jobs = slices.Collect(maps.Values(a.world.pair.jobs))
	}
	for _, job := range jobs {
		job.WithAudit(func(audit *model.Audit) { audit.AllowStartFrom(path) })
	}
}

// brief tells the audit what follows from a spec that is held: the deployed one may be
// stateless, and a redeploy is asked for until it has been deployed.
func (a *auditor) brief() {
	if a.world.resource == nil || a.world.resource.Status.Deployed == nil {
		return
	}
	deployed, job := a.world.resource.Status.Deployed, a.world.resource.Spec.Job
	if a.world.pair != nil {
		deployed, job = cmp.Or(a.world.pair.parent.Status.Deployed, deployed), a.world.manifest.Spec.Job
	}
	if deployed.UpgradeMode == Stateless {
		a.world.job.WithAudit((*model.Audit).Forget)
	}
	if nonce := job.SavepointRedeployNonce; nonce != nil && !slices.Contains(deployed.SpentRedeployNonces, *nonce) {
		a.allowStartFrom(job.InitialSavepointPath)
	}
}

// observeCall adds a call to the story, and keeps track of what the pass does with HA data.
func (a *auditor) observeCall(c Call, fate Fate) {
	if *verbose && (c.Write || fate != Answered) {
		a.tell("      %s: %s", c, fate)
	}
	if isHAName(c.Name) {
		a.haDeletedUnread = a.haDeletedUnread || a.haReadFailed && c.Verb == "delete"
		a.haReadFailed = a.haReadFailed || fate != Answered && c.Verb == "get"
	}
}

// checkDisposals checks that no resource has gone before its files without saying so.
func (a *auditor) checkDisposals() {
	for _, path := range a.disposed {
		left := func(line string) bool { return strings.Contains(line, "DataLeft") && strings.Contains(line, path) }
		if a.stored(path) && !slices.ContainsFunc(a.story, left) {
			a.fail("the resource of %s has gone, and its files have not", path)
		}
	}
	a.disposed = nil
}
