// Package review gives the verdict on one create, update or deletion, of any of the four kinds.
// The webhook and the CLI both come here, and differ only in the [World] that they read.
package review

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/rules"
	"github.com/holdfast-operator/holdfast/shared/settings"
	"github.com/holdfast-operator/holdfast/shared/specdiff"
)

// Request is a change to one resource.
type Request struct {
	// Old is nil for a create, and New for a deletion. Only the status of Old is read, since
	// a submitted one is the user's to make up.
	Old, New v1beta1.Object
	// Revert reports that the spec of New is one from the manifest's history.
	Revert bool
	// Cascade is what a deletion does to the objects that the resource owns. Empty means in the background.
	Cascade metav1.DeletionPropagation
}

// Result is the verdict on a request.
type Result struct {
	Change Change
	// Diff leads from the spec of Old to that of New.
	Diff     specdiff.Changes
	Findings rules.Findings
	// Effect says what happens to the job, and where its state comes from or stays. It is
	// empty if the job is left as it is.
	Effect string
	// Notes are for admission to pass on as warnings, if it admits the request.
	Notes []string
	// Allowed are the rules that holdfast.dev/allow let pass.
	Allowed []rules.ID
}

// Denied reports whether any finding refuses the request.
func (r Result) Denied() bool { return len(r.Findings.Of(rules.Deny)) > 0 }

func (r *Result) add(verdict rules.Verdict) {
	r.Findings = append(r.Findings, verdict.Findings...)
	r.Allowed = slices.Compact(slices.Sorted(slices.Values(append(r.Allowed, verdict.Allowed...))))
}

// withMetadata adds what is wrong with Holdfast's annotations and labels.
func (r Result) withMetadata(c rules.Case) Result {
	verdict := rules.JudgeMetadata(c)
	// The rules for a restore may have said the same of its annotation.
	verdict.Findings = slices.DeleteFunc(verdict.Findings, func(f rules.Finding) bool {
		return slices.ContainsFunc(r.Findings, func(said rules.Finding) bool {
			key, _, _ := strings.Cut(said.Reason, " ")
			return f.Path == said.Path+"["+key+"]"
		})
	})
	r.add(verdict)
	return r
}

// Reviewer judges requests.
type Reviewer struct {
	Settings *settings.Settings
	World    World
	// ShowValues leaves every value in [Result.Diff], which is then not safe to log.
	ShowValues bool
}

// Review judges one request. It writes nothing.
func (r Reviewer) Review(ctx context.Context, req Request) Result {
	c := rules.Case{
		Settings: r.Settings, Object: req.New, Previous: req.Old, Record: &record.Record{}, Revert: req.Revert,
	}
	switch {
	case req.Old == nil && req.New == nil:
		return Result{Change: None}
	case req.Old == nil:
		return r.create(ctx, c).withMetadata(c)
	case req.New == nil:
		c.Object = req.Old
		return r.delete(ctx, c, req.Cascade)
	default:
		return r.update(ctx, c).withMetadata(c)
	}
}

func (r Reviewer) create(ctx context.Context, c rules.Case) Result {
	result := Result{Change: Create}
	if v1beta1.IsCanary(c.Object) {
		return result
	}
	c.Referent = r.lookUp(ctx, c.Object)
	verdict := rules.Judge(c)
	result.add(verdict)
	if result.Effect = describe(c, verdict); result.Effect != "" && twoSided(c) {
		result.Effect += "; " + plan.EachUpgrade
		result.Notes = []string{result.Effect}
	}
	if held := r.comesBack(ctx, c.Object, verdict.Change); held != "" {
		result.Effect, result.Notes = held, []string{held}
	}
	if slices.ContainsFunc(result.Findings, func(f rules.Finding) bool { return f.CannotStart }) {
		result.Effect, result.Notes = "the job will not start until the spec is corrected", nil
	}
	return result
}

func (r Reviewer) update(ctx context.Context, c rules.Case) Result {
	result := Result{Diff: r.diff(c.Previous, c.Object)}
	result.Change = changeOf(result.Diff)
	result.Notes = r.readRecord(ctx, &c)
	// The label of a canary excuses only what has never been deployed, and only while it is there.
	switch {
	case c.Record.Spec != nil:
	case v1beta1.IsCanary(c.Object):
		return result
	case v1beta1.IsCanary(c.Previous):
		c.Previous = nil
		return r.create(ctx, c)
	}
	result.add(rules.JudgeLabels(c))

	// One denial can stop a whole GitOps sync, so what changes nothing depends on no facts.
	if len(result.Diff) == 0 {
		if !reflect.DeepEqual(specOf(c.Previous), specOf(c.Object)) {
			result.add(rules.JudgeSpec(c))
		}
		result.Notes = nil
		result.restoreOnly(c)
		result.spentRestore(c)
		return result
	}

	c.Referent = r.lookUp(ctx, c.Object)
	c.Facts = r.World.facts(ctx, r.Settings, c.Previous, c.Record)
	verdict := rules.Judge(c)
	if effect, ok := suspendHeld(c, result.Diff, verdict); ok {
		result.add(verdict)
		result.Effect, result.Notes = effect, append(result.Notes, effect)
		return result
	}
	result.add(verdict)
	result.spentRestore(c)
	if slices.Equal(verdict.Change.Diff.Paths(), result.Diff.Paths()) {
		result.Change = changeOf(verdict.Change.Diff) // With the operator's defaults known, a change can cost less.
	}
	if verdict.Change.RestoreFrom != "" && c.Record.Spec != nil {
		result.Change = Redeploy
	}
	if result.Effect = describe(c, verdict); result.Effect != "" && c.Record.Spec != nil {
		result.Notes = append(result.Notes, result.Effect)
	}
	return result
}

// restoreOnly says what a new holdfast.dev/restore-from does to a job whose spec stays as it is.
func (r *Result) restoreOnly(c rules.Case) {
	const key = v1beta1.AnnotationRestoreFrom
	if !reannotated(c, key) && !reannotated(c, v1beta1.AnnotationRecover) || c.Record.Spec == nil {
		return
	}
	switch from, faults := c.PendingRestore(); {
	case len(faults) > 0:
		faults[0].Severity = rules.Warn
		r.Findings = append(r.Findings, faults...)
	case from == plan.RestoreLatest:
		r.Effect = "a restore is asked for: the job will restart from the newest state that can be found"
	case from != "":
		to := c.Resolve(c.Object)
		r.Effect = plan.Describe(plan.Change{From: to, To: to, RestoreFrom: from},
			c.Record.Facts(plan.HAData{Presence: plan.Unknown}))
	}
	if r.Effect != "" {
		r.Change, r.Notes = Redeploy, append(r.Notes, r.Effect)
	}
}

// spentRestore tells whoever sets holdfast.dev/restore-from to a spent value that it does nothing.
func (r *Result) spentRestore(c rules.Case) {
	if note := plan.SpentRestoreMessage(c.Object, c.Record.Deployed); note != "" &&
		reannotated(c, v1beta1.AnnotationRestoreFrom) {
		r.Notes = append(r.Notes, note)
	}
}

func reannotated(c rules.Case, key string) bool {
	return c.Object.GetAnnotations()[key] != c.Previous.GetAnnotations()[key]
}

func (r Reviewer) delete(ctx context.Context, c rules.Case, cascade metav1.DeletionPropagation) Result {
	result := Result{Change: Delete}
	r.readRecord(ctx, &c)
	result.add(rules.JudgeDeletion(c,
		rules.Protected(c.Object) && r.World.namespaceGoing(ctx, c.Object.GetNamespace())))
	if c.Record.Spec == nil || c.Object.GetDeletionTimestamp() != nil {
		return result
	}
	c.Referent = r.lookUp(ctx, c.Object)
	wanted := c.Resolve(c.Object)
	if wanted == nil { // A template has been removed.
		wanted = r.Settings.Resolve(c.Object.GetNamespace(), c.Record.Spec)
	}
	d := deletion{
		kind: v1beta1.KindOf(c.Object), cascade: cascade,
		deployed: c.Record.AsDeployed(wanted), wanted: wanted, facts: c.Record.Facts(plan.HAData{}),
	}
	if result.Effect = d.describe(); result.Effect != "" {
		result.Notes = []string{result.Effect}
	}
	return result
}

// readRecord fills in what is deployed, and returns a note if that cannot be told.
func (r Reviewer) readRecord(ctx context.Context, c *rules.Case) []string {
	recorded, err := r.World.record(ctx, c.Previous, c.Resolve(c.Previous))
	c.Record = &recorded
	if err != nil {
		return []string{fmt.Sprintf("the change could not be checked against what is deployed: %v", err)}
	}
	return nil
}

func (r Reviewer) lookUp(ctx context.Context, obj v1beta1.Object) rules.Referent {
	if ref, ok := rules.RefersTo(obj); ok {
		return r.World.find(ctx, obj.GetNamespace(), ref)
	}
	return rules.Referent{}
}

func describe(c rules.Case, verdict rules.Verdict) string {
	change := verdict.Change
	if change.To == nil {
		return ""
	}
	if twoSided(c) {
		return plan.DescribeTwoSided(change, c.Facts)
	}
	return plan.Describe(change, c.Facts)
}

func twoSided(c rules.Case) bool {
	_, is := c.Object.(*v1beta1.FlinkBlueGreenDeployment)
	return is
}
