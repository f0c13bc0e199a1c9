package plan

import (
	"slices"
	"strings"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// SourceStorage is the newest snapshot in the job's storage, which is looked for once its pods
// are gone. It is never recorded: what is found becomes a restore point.
const SourceStorage v1beta1.StateSource = "Storage"

// ReadableSchemes are those of the storage that a look-up pod can read.
var ReadableSchemes = []string{"file", "s3", "s3a", "s3p", "gs", "wasb", "wasbs", "abfs", "abfss"}

// Readable reports whether a look-up pod can read a location.
func Readable(location string) bool {
	scheme, _, found := strings.Cut(location, ":")
	return found && slices.Contains(ReadableSchemes, strings.ToLower(scheme))
}

// Searchable reports whether a spec's job keeps its checkpoints where they can be found by its id.
func Searchable(spec *settings.Resolved) bool {
	return ownFolder(spec) && Readable(spec.Option(flinkconf.CheckpointDir))
}

// maySearch reports whether state that is otherwise gone is worth looking for in storage.
func (c Change) maySearch(f Facts) bool {
	// A JobManager that is only slow would, in being removed, delete a checkpoint that is not retained.
	harmless := f.Cluster != ClusterDown || c.From.RetainsCheckpoint(v1beta1.JobCanceled) ||
		c.From.HA() != flinkconf.HANone || f.State.SavepointPrefix != ""
	return f.State.Searchable && !f.State.Missing && harmless
}
