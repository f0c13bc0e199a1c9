package decide

import (
	"encoding/json"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// inheritOverrides has a new side start with what the autoscaler had decided for the one before it.
func (p *pass) inheritOverrides() {
	var overrides v1beta1.Overrides
	if text := p.Resource.GetAnnotations()[v1beta1.AnnotationOverrides]; p.IsStandby() && json.Unmarshal([]byte(text), &overrides) == nil {
		p.rec.Autoscaler.Overrides = overrides
	}
}
