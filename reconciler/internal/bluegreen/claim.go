package bluegreen

import (
	"slices"
	"strings"

	"github.com/holdfast-operator/holdfast/reconciler/internal/decide"
	"github.com/holdfast-operator/holdfast/reconciler/internal/render"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/specdiff"
)

// claim settles which side is the active one where the status does not say, as after a takeover
// or a restore from a backup. It returns why that cannot be done.
func (p *pass) claim() *decide.Outcome {
	if record.ForeignBlueGreen(&p.status) {
		p.adopt()
		return nil
	}
	if p.status.Deployed == nil {
		p.status.Deployed = &v1beta1.Deployed{}
	}
	if sw := p.status.Switch; p.active() != nil || sw != nil && sw.Phase == v1beta1.SwitchRetiring {
		return nil
	}
	found := slices.DeleteFunc(slices.Clone(colors), func(color v1beta1.Color) bool {
		side := p.application(color)
		return side == nil || side.Annotations[v1beta1.AnnotationRole] != string(v1beta1.RoleActive)
	})
	switch len(found) {
	case 0:
	case 1:
		p.takeOn(found[0])
		p.note(decide.EventAdopted, "%s was found, and is the active side", p.name(found[0]))
	default:
		return new(stall(v1beta1.ReasonNameInUse, "Both %s and %s are marked as the active side. Delete the one whose state is not wanted",
			p.name(v1beta1.Blue), p.name(v1beta1.Green)).outcome)
	}
	return nil
}

// application returns a side that is there to stay, and has a job.
func (p *pass) application(color v1beta1.Color) *v1beta1.FlinkDeployment {
	if side := present(p.side(color)); side != nil && side.Spec.Job != nil {
		return side
	}
	return nil
}

// takeOn records a side as the active one, with the spec that it has.
func (p *pass) takeOn(color v1beta1.Color) {
	side := p.side(color)
	p.status.Switch = nil
	p.status.Active = v1beta1.Side{Color: color, UID: side.UID, InitialSavepointPath: side.Spec.Job.InitialSavepointPath}

	template := render.SideTemplate(&side.Spec, color)
	if t := p.Resource.Spec.Template; t != nil && t.Spec.Job != nil {
		template.Job.InitialSavepointPath = t.Spec.Job.InitialSavepointPath // The side's is the savepoint of its switch.
	}
	p.recordFound(template)
}

// recordFound records a template that no generation of the resource is known to have had.
func (p *pass) recordFound(template *v1beta1.FlinkDeploymentSpec) {
	rec := record.Record{Deployed: *p.status.Deployed}
	rec.Deploy(template, 0)
	p.status.Deployed = &rec.Deployed
	p.record(&p.Resource.Spec, template)
}

// adopt makes the Apache operator's status ours. A switch that it had begun is made afresh.
func (p *pass) adopt() {
	state, failed := p.status.BlueGreenState, p.status.JobStatus.State == v1beta1.JobFailing
	recorded, _ := record.BlueGreenSpec(&p.status) // The sides know better.
	p.status.Deployed, p.status.LastReconciledSpec = &v1beta1.Deployed{}, ""
	p.note(decide.EventAdopted, "Taken over from the Apache operator")

	color := v1beta1.Blue
	if strings.HasSuffix(string(state), string(v1beta1.Green)) {
		color = v1beta1.Green
	}
	// That operator changes a side in place under the same state, and leaves an aborted one suspended.
	if other := p.application(color.Other()); other != nil && strings.HasPrefix(string(state), transitioningPrefix) &&
		(!other.Spec.Job.Suspended() || p.application(color) == nil) {
		color = color.Other()
	}
	switch {
	case p.application(color) != nil:
		p.takeOn(color)
	case recorded != nil && state != v1beta1.InitializingBlue:
		// Its side has been deleted, and is not to start afresh.
		p.status.Active, p.status.EverRan = v1beta1.Side{Color: color, UID: v1beta1.RunAdopted}, true
		p.recordFound(&recorded.Template.Spec)
	default:
		return
	}
	if failed && recorded != nil && p.restarts() && len(specdiff.Diff(&recorded.Template.Spec, &p.Resource.Spec.Template.Spec)) == 0 {
		p.withdraw("the Apache operator had given it up")
	}
}
