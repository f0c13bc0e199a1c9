package plan

import (
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/redact"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// PluginObstacle returns why a stateful application that starts under a spec cannot have the plugin, or "".
// changelog is whether it may have changelog state.
func PluginObstacle(spec *settings.Resolved, changelog bool) string {
	switch folder := spec.Option(flinkconf.CheckpointDir); {
	case !Searchable(spec, v1beta1.State{}), redact.URLs(folder) != folder:
		return "its checkpoints are not in a folder that Holdfast can search"
	case !spec.RetainsCheckpoint(v1beta1.JobCanceled):
		return "its checkpoints are not retained, so a search could not tell that it had none"
	case changelog && spec.IgnoresClaimMode():
		return "a standalone cluster cannot restore changelog state from a path"
	default:
		return ""
	}
}
