package plan

import (
	"cmp"
	"regexp"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// SourceStorage is the newest snapshot in the job's storage, which is looked for once its pods
// are gone. It is never recorded: what is found becomes a restore point.
const SourceStorage v1beta1.StateSource = "Storage"

// onFileSystem matches a location whose scheme may be that of one of Flink's file systems.
var onFileSystem = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:/`)

// Readable reports whether a look-up pod can read a location, by itself or through Flink.
func Readable(location string) bool { return onFileSystem.MatchString(location) }

// Searchable reports whether a spec's job keeps its checkpoints where they can be found by its id.
func Searchable(spec *settings.Resolved, state v1beta1.State) bool {
	return ownFolder(spec) && Readable(CheckpointRoot(spec, state))
}

// CheckpointRoot returns the folder that has the checkpoints of a spec's jobs: the one that their code was
// last seen to choose, or else the configured one.
func CheckpointRoot(spec *settings.Resolved, state v1beta1.State) string {
	return cmp.Or(state.CheckpointRoot, spec.Option(flinkconf.CheckpointDir))
}

// maySearch reports whether state that is otherwise gone is worth looking for in storage.
func (c Change) maySearch(f Facts) bool {
	// A JobManager that is only slow would, in being removed, delete a checkpoint that is not retained.
	harmless := f.Cluster != ClusterDown || c.From.RetainsCheckpoint(v1beta1.JobCanceled) ||
		c.From.HA() != flinkconf.HANone || f.State.SavepointPrefix != ""
	mayBeThere := !f.State.Missing || f.State.Unsearched && !c.To.Suspended()
	return f.State.Searchable && mayBeThere && harmless
}
