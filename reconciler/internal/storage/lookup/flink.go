package lookup

import (
	"slices"
	"strings"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
)

// How the pod is run in a job's image. An init container of the reconciler's own image fills two empty volumes.
const (
	// InstallCommand is the reconciler's subcommand that fills them.
	InstallCommand = "install-helper"
	// ProgramDir gets a copy of the reconciler, which is Program.
	ProgramDir = "/opt/holdfast/program"
	Program    = ProgramDir + "/holdfast-reconciler"
	// PluginDir gets the plugin's jar. A test of the plugin mounts it where a JobManager would have it.
	PluginDir = "/opt/holdfast/plugin"
	// PluginJar is that file.
	PluginJar = "holdfast.jar"
	// ScratchDir is a third volume, in memory, for the files that the look-up writes.
	ScratchDir = "/opt/holdfast/scratch"
)

// Flink is the Flink of the image that a pod runs in.
type Flink struct {
	Version v1beta1.FlinkVersion `json:"version"`
	// TestPlugin asks whether the plugin loads, and nothing else.
	TestPlugin bool `json:"testPlugin,omitempty"`
}

// BuiltInSchemes are those that the reconciler's image can read. That takes milliseconds, and Flink takes seconds.
var BuiltInSchemes = []string{"file", "s3", "s3a", "s3p", "gs", "wasb", "wasbs", "abfs", "abfss"}

// NeedsFlink reports whether a location can only be read through Flink's file systems.
func NeedsFlink(location string) bool {
	scheme, _, _ := strings.Cut(location, ":")
	return plan.Readable(location) && !slices.Contains(BuiltInSchemes, strings.ToLower(scheme))
}

// Locations returns the places that a query is sure to read or write. A history may lead to others.
func (q Query) Locations() []string {
	all := []string{q.Check}
	if q.Search != nil {
		all = slices.Concat(all, q.Search.Folders, q.Search.SavepointDirs)
	}
	if q.Write != nil {
		all = append(all, q.Write.CheckpointDir, q.Write.MovedFrom)
	}
	if h := q.History; h != nil {
		all = slices.Concat(all, h.CheckpointDirs, []string{h.Initial})
		for _, left := range h.Left {
			all = slices.Concat(all, left.Folders, left.SavepointDirs)
		}
	}
	return all
}
