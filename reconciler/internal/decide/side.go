package decide

import (
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/record"
)

// inheritOverrides has a new side start with what the autoscaler had decided for the one before it.
func (p *pass) inheritOverrides() {
	if overrides, err := record.ParseOverrides(p.Resource.GetAnnotations()[v1beta1.AnnotationOverrides]); err == nil && p.IsStandby() {
		p.rec.Autoscaler.Overrides = overrides
	}
}

// inSwitch reports whether the subject is the active side of a switch, which counts on it to run on as it is.
func (p *pass) inSwitch() bool {
	role, _ := v1beta1.RoleOf(p.Resource)
	return role == v1beta1.RoleActive && p.Resource.GetAnnotations()[v1beta1.AnnotationSwitching] != ""
}
