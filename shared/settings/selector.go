package settings

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SelectorKeys returns the labels that decide whether a resource is this operator's.
func (s *Settings) SelectorKeys() (keys []string) {
	requirements, _ := s.Selector.Requirements()
	for _, requirement := range requirements {
		keys = append(keys, requirement.Key())
	}
	return keys
}

// SelectorLabels returns those of a resource's labels that another needs, to be this operator's too.
// Its other labels could make GitOps take that one for its own, and prune it.
func (s *Settings) SelectorLabels(resource metav1.Object) map[string]string {
	labels := map[string]string{}
	for _, key := range s.SelectorKeys() {
		if value, ok := resource.GetLabels()[key]; ok {
			labels[key] = value
		}
	}
	return labels
}
