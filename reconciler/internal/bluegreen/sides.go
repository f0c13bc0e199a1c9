package bluegreen

import (
	"maps"
	"reflect"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/render"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// labelled returns a side, or a new one if live is nil, with the metadata that it should have.
func labelled(in input, live *v1beta1.FlinkDeployment, color v1beta1.Color) *v1beta1.FlinkDeployment {
	retiring := in.phase() == v1beta1.SwitchRetiring
	mayGoBack := retiring && present(in.standby()) != nil
	role := v1beta1.RoleStandby
	// An active side writes the history, which must not come to end with a side that is then aborted.
	if color == in.active.Color && !mayGoBack {
		role = v1beta1.RoleActive
	}
	// An annotation that asks for an action is not among them, since each new side would act on it again.
	inherited := render.Inherited{
		Labels:      append(in.Settings.SelectorKeys(), v1beta1.LabelAdopt),
		Annotations: []string{v1beta1.AnnotationAllow, v1beta1.AnnotationPaused},
	}
	if in.handingBack() {
		inherited.Annotations = append(inherited.Annotations, v1beta1.AnnotationHandBack)
	}
	side := render.Side(in.Resource, live, color, role, inherited)
	delete(side.Annotations, v1beta1.AnnotationSwitching)
	if in.switching && !retiring && role == v1beta1.RoleActive {
		side.Annotations[v1beta1.AnnotationSwitching] = "true"
	}
	return side
}

// relabel returns the edit that a side's metadata needs, or nil.
// The standby comes first, so that there are never two active sides.
func relabel(in input) Action {
	active := in.active.Color
	if active == "" {
		return nil
	}
	for _, color := range []v1beta1.Color{active.Other(), active} {
		live := in.side(color)
		if live == nil || !live.DeletionTimestamp.IsZero() && live.Labels[v1beta1.LabelOwnerUID] != "" {
			continue
		}
		if next := labelled(in, live, color); !sameMetadata(live, next) {
			return Edit{Live: live, Next: next}
		}
	}
	return nil
}

func sameMetadata(a, b *v1beta1.FlinkDeployment) bool {
	return maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Annotations, b.Annotations) &&
		reflect.DeepEqual(a.OwnerReferences, b.OwnerReferences)
}

// respec returns the edit that gives a side a template, or nil if it has that.
func respec(live *v1beta1.FlinkDeployment, template *v1beta1.FlinkDeploymentSpec, side v1beta1.Side) Action {
	spec := render.SideSpec(template, side)
	if render.HasSpec(live, spec) {
		return nil
	}
	next := live.DeepCopy()
	render.GiveSpec(next, spec)
	return Edit{Live: live, Next: next}
}

// draft returns a side to be created.
func draft(in input, template *v1beta1.FlinkDeploymentSpec, side v1beta1.Side) *v1beta1.FlinkDeployment {
	fd := labelled(in, nil, side.Color)
	render.GiveSpec(fd, render.SideSpec(template, side))
	return fd
}

// vacate returns what to do about a FlinkDeployment that has the name of a side to be created, if there is one.
func vacate(s Situation, color v1beta1.Color) (_ move, occupied bool) {
	switch found := s.Sides[color]; {
	case found == nil:
		return move{}, false
	case present(found) != nil && s.side(color) == nil:
		return stall(v1beta1.ReasonNameInUse, "FlinkDeployment %s exists and does not belong to this resource. "+
			"Delete it, or give this resource another name", found.Name), true
	default:
		return remove(found), true
	}
}

// remove deletes a side, and waits until it has gone with its cluster.
func remove(side *v1beta1.FlinkDeployment) move {
	m := wait(v1beta1.ReasonTearingDown, "Waiting for %s to go", side.Name)
	if side.DeletionTimestamp.IsZero() {
		return m.with(Delete{side})
	}
	return m
}
