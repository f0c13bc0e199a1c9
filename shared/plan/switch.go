package plan

import (
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// Switch says how a change to a FlinkBlueGreenDeployment starts a new side beside the running one.
type Switch struct {
	// SavepointDir is where the savepoint goes that the new side starts from. If it is empty, Path is its source.
	SavepointDir string
	// Path is empty for empty state.
	Path string
}

// SwitchFor returns the switch that a change calls for. If there is none, the active side takes
// the change as any FlinkDeployment would.
func SwitchFor(c Change, f Facts) (_ Switch, possible bool) {
	switch operation := c.Operation(f); {
	case operation != v1beta1.OperationUpgrade && operation != v1beta1.OperationRedeploy,
		c.From.Suspended(), c.To.Suspended(), c.To.Spec.Job == nil, sharesCheckpoints(c.From, c.To):
		return Switch{}, false
	case operation == v1beta1.OperationRedeploy:
		return Switch{Path: initialPath(c)}, true
	case !c.keepsState():
		return Switch{}, true
	default:
		return Switch{SavepointDir: c.SavepointDir()}, c.SavepointDir() != ""
	}
}

// sharesCheckpoints reports whether two jobs could number their checkpoints in one folder, and overwrite each other's.
func sharesCheckpoints(a, b *settings.Resolved) bool { return !ownFolder(a) && !ownFolder(b) }

func ownFolder(spec *settings.Resolved) bool {
	own, _ := flinkconf.Get(spec.Config, flinkconf.CheckpointSubdir, flinkconf.ParseBool, true)
	return own
}

// Describe is [Describe] for a switch.
func (s Switch) Describe(c Change) string {
	origin := "a savepoint"
	if s.SavepointDir == "" {
		origin = choose(s.Path).origin()
	}
	effect := "a new side will start from " + origin + " beside the old one. Both run for a while, so records can be emitted twice"
	if cause := cause(c); cause != "" {
		return cause + ": " + effect
	}
	return effect
}
