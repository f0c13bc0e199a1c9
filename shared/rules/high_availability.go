package rules

import (
	"strings"

	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

// haFindings finds the options of high availability that a cluster cannot start with.
func (c specCase) haFindings() Findings {
	kind, name := c.spec.Config.HA(), c.spec.Option(flinkconf.HAType)
	var found Findings
	add := func(rule ID, reason, advice string) {
		found = append(found, Finding{
			Rule: rule, Severity: c.unlessCreated(), Path: optionPath(c.spec, flinkconf.HAType),
			Reason: reason, Advice: advice, subject: flinkconf.HAType.Normalize(name),
		})
	}
	kinds := []string{string(flinkconf.HAKubernetes)}
	for _, store := range flinkconf.ExternalHAs {
		kinds = append(kinds, string(store.Kind))
	}
	known := "Use " + strings.Join(kinds, ", ") + " or none"
	switch {
	case kind == flinkconf.HACustom && strings.Contains(name, "."):
		add(InvalidOption, "names a high-availability service that is not supported yet, so the spec is not acted on",
			known)
	case kind == flinkconf.HACustom:
		add(InvalidOption, "names no high-availability service, so the JobManager cannot start", known)
	case kind.Supported() && c.spec.Option(flinkconf.HAStorageDir) == "":
		add(HAStorageMissing, "with high availability on, the JobManager does not start without a storage directory",
			setOption(flinkconf.HAStorageDir, c.spec.Version))
	}
	if store, external := kind.External(); external && c.spec.Option(store.Address) == "" {
		add(InvalidOption, "with "+store.Name+", the JobManager does not start without its address",
			setOption(store.Address, c.spec.Version))
	}
	return found
}
