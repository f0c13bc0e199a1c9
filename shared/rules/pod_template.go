package rules

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// decodedTemplate is a pod template, as far as it could be decoded.
type decodedTemplate struct {
	corev1.PodTemplateSpec

	path string
	err  error
}

// decodeTemplates costs more than any rule, so the spec rules share its result.
func decodeTemplates(spec *v1beta1.FlinkDeploymentSpec) []decodedTemplate {
	var templates []decodedTemplate
	for path, template := range spec.PodTemplates() {
		pod, err := template.Decode()
		templates = append(templates, decodedTemplate{pod, path, err})
	}
	return templates
}

func (c specCase) podTemplateFindings() Findings {
	var found Findings
	for _, template := range c.templates {
		if template.err != nil {
			found = append(found, Finding{
				Rule: InvalidPodTemplate, Severity: c.unlessCreated(), Path: template.path,
				Reason: "no pod can be made from it: " + template.err.Error(),
			})
		}
	}
	return found
}
