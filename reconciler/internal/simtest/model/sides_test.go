package model_test

import (
	"maps"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/e2e/sim"
	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

const (
	abortGrace    = "kubernetes.operator.bluegreen.abort.grace-period"
	deletionDelay = "kubernetes.operator.bluegreen.deployment-deletion.delay"
)

var colors = []api.Color{api.Blue, api.Green}

// pair is the part of a world whose job is a FlinkBlueGreenDeployment. The manifest is then its
// template, and the world's resource and job are those of the active side.
type pair struct {
	*simulation
	world *world
	// parent is what is stored, or nil.
	parent        *api.FlinkBlueGreenDeployment
	configuration map[string]string
	sides         map[api.Color]*api.FlinkDeployment
	jobs          map[api.Color]*sim.Job
	// lostSide is set once someone has deleted one.
	lostSide bool
}

func sideKey(color api.Color) client.ObjectKey {
	return client.ObjectKey{Namespace: Key.Namespace, Name: Key.Name + "-" + color.Lower()}
}

func twoSided(w *world) {
	w.pair = &pair{
		simulation: w.simulation, world: w, configuration: map[string]string{abortGrace: "60s"},
		sides: map[api.Color]*api.FlinkDeployment{}, jobs: map[api.Color]*sim.Job{},
	}
	for _, color := range colors {
		w.pair.jobs[color] = w.Job(sideKey(color))
	}
	w.FollowDeletions()
}

func onBlue(edits ...Edit) func(*world) { return inOrder(twoSided, applies(edits...)) }

func (p *pair) putParent() {
	bg := &api.FlinkBlueGreenDeployment{ObjectMeta: *p.world.manifest.ObjectMeta.DeepCopy(),
		Spec: api.FlinkBlueGreenDeploymentSpec{
			Configuration: maps.Clone(p.configuration),
			Ingress:       &api.IngressSpec{Template: new("{{name}}.example.com")},
			Template:      &api.FlinkDeploymentTemplate{Spec: *p.world.manifest.Spec.DeepCopy()},
		}}
	if p.parent == nil {
		p.must(p.Client.Create(ctx, bg))
	} else {
		p.must(p.Client.Update(ctx, bg))
	}
}

// follow keeps the copies of the parent and its sides, and reports whether the resource is one of them.
func (p *pair) follow(resource api.Object, gone bool) bool {
	switch resource := resource.(type) {
	case *api.FlinkBlueGreenDeployment:
		if p.parent = resource; gone {
			p.parent = nil
		}
	case *api.FlinkDeployment:
		i := slices.IndexFunc(colors, func(color api.Color) bool { return sideKey(color).Name == resource.Name })
		if p.sides[colors[i]] = resource; gone {
			delete(p.sides, colors[i])
		}
	default:
		return false
	}
	if p.world.resource = nil; p.parent != nil && p.activeColor() != "" {
		p.world.resource, p.world.job = p.sides[p.activeColor()], p.jobs[p.activeColor()]
	}
	return true
}

func (p *pair) activeColor() api.Color { return p.parent.Status.Active.Color }

func (p *pair) phase() api.SwitchPhase {
	if p.parent == nil || p.parent.Status.Switch == nil {
		return ""
	}
	return p.parent.Status.Switch.Phase
}

func (p *pair) awaitPhase(phase api.SwitchPhase) {
	p.world.Await("the phase "+string(phase), func() bool { return p.phase() == phase })
}

// awaitBoth waits until both sides process records.
func (p *pair) awaitBoth() {
	p.world.Await("both sides run", func() bool { return p.processes(api.Blue) && p.processes(api.Green) })
}

func (w *world) awaitReason(reason api.Reason) {
	w.Await(string(reason), func() bool { return w.reason() == reason && w.pair.phase() == "" })
}

func (p *pair) processes(color api.Color) bool {
	_, processing := p.jobs[color].Processing()
	return processing
}

// single reports whether the active side is the only one, and the Ingress leads to it.
func (p *pair) single() bool {
	return p.world.resource != nil && p.phase() == "" && len(p.sides) == 1 && !p.processes(p.activeColor().Other()) &&
		p.backend() == p.world.resource.Name+"-rest"
}

func (p *pair) backend() string {
	var ingress networkingv1.Ingress
	if p.Client.Get(ctx, Key, &ingress) != nil {
		return ""
	}
	return ingress.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name
}

func (w *world) attempts() []model.Attempt {
	if w.pair == nil {
		return w.job.Attempts()
	}
	return append(w.pair.jobs[api.Blue].Attempts(), w.pair.jobs[api.Green].Attempts()...)
}

func (p *pair) deleteSide(color api.Color) {
	if side := p.sides[color]; side != nil {
		p.must(p.Client.Delete(ctx, side.DeepCopy()))
		p.lostSide = true
	}
}

func (p *pair) editSide(color api.Color, edits ...Edit) {
	if side := p.sides[color].DeepCopy(); side != nil {
		for _, edit := range edits {
			edit(side)
		}
		p.must(p.Client.Update(ctx, side))
	}
}

func (p *pair) editStatus(edit func(*api.FlinkBlueGreenDeploymentStatus)) {
	bg := p.parent.DeepCopy()
	edit(&bg.Status)
	p.must(p.Client.Status().Update(ctx, bg))
}

func (p *pair) deleteParent(policy metav1.DeletionPropagation) {
	p.must(p.Client.Delete(ctx, p.parent.DeepCopy(), client.PropagationPolicy(policy)))
	p.world.Await("everything go", func() bool {
		return p.parent == nil && (policy == metav1.DeletePropagationOrphan || len(p.sides)+len(p.objects()) == 0)
	})
}

// gapless plays an act, and fails if there is a moment at which neither side processes records.
func gapless(act func(*world)) func(*world) {
	return func(w *world) {
		w.audit.invariant = func() {
			if !w.pair.processes(api.Blue) && !w.pair.processes(api.Green) {
				w.fail("neither side runs")
			}
		}
		act(w)
		w.audit.invariant = nil
	}
}

// untouched plays an act, and fails if the active side is given another spec, restarted or replaced.
func untouched(act func(*world)) func(*world) {
	return func(w *world) {
		side, attempts := w.resource, len(w.job.Attempts())
		gapless(act)(w)
		if now := w.resource; now.UID != side.UID || now.Generation != side.Generation ||
			len(w.job.Attempts()) != attempts {
			w.fail("the active side was touched")
		}
	}
}

// abortsSwitch releases an image with a defect, and waits until nothing is left of the attempt.
func abortsSwitch(defective string) func(*world) {
	return untouched(func(w *world) {
		w.apply(Image(defective))
		w.Await("an abort", func() bool { return w.reason() == api.ReasonAborted && w.pair.single() })
	})
}
