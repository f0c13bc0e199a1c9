package runrecord

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/history"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/redact"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// Read returns the request to read the resource's own history, in the folders that are not empty.
func Read(j view.Job, folders ...string) *lookup.ReadHistory {
	read := &lookup.ReadHistory{Namespace: j.Resource.GetNamespace(), Name: history.NameOf(j.Resource)}
	for _, folder := range folders {
		if folder != "" && !slices.Contains(read.CheckpointDirs, folder) {
			read.CheckpointDirs = append(read.CheckpointDirs, folder)
		}
	}
	return read
}

// WhereToSearch lists the folders of each spec that the job may have run under with its present id.
func WhereToSearch(j view.Job, next *settings.Resolved) lookup.Search {
	state := j.Record.State
	search := lookup.Search{JobID: j.Record.Job.JobID, Stopping: state.SavepointPrefix != ""}
	add := func(list *[]string, folder string) {
		if folder = strings.TrimRight(folder, "/"); plan.Readable(folder) && !slices.Contains(*list, folder) {
			*list = append(*list, folder)
		}
	}
	if strings.HasSuffix(state.CheckpointDir, "/"+string(search.JobID)) {
		add(&search.Folders, state.CheckpointDir)
	}
	for _, root := range []string{state.CheckpointRoot, j.Deployed.Option(flinkconf.CheckpointDir)} {
		add(&search.Folders, strings.TrimRight(root, "/")+"/"+string(search.JobID))
	}
	add(&search.SavepointDirs, StopFolder(j, j.Deployed.Option(flinkconf.SavepointDir)))
	if i := strings.LastIndex(state.SavepointPrefix, "/"); i >= 0 {
		add(&search.SavepointDirs, StopFolder(j, next.Option(flinkconf.SavepointDir)))
		if !strings.Contains(state.SavepointPrefix, redact.Hidden) {
			add(&search.SavepointDirs, state.SavepointPrefix[:i])
		}
	}
	return search
}

// StopFolder returns where in a savepoint directory the job stops, so that a search can tell that savepoint
// from those of other jobs. Jobs that do not have a random id may even have the same one.
func StopFolder(j view.Job, dir string) string {
	id := j.Record.Job.JobID
	if dir == "" || !lookup.SharesSavepointNames(id) {
		return dir
	}
	return fmt.Sprintf("%s/%s/%s/%s", strings.TrimRight(dir, "/"), j.Resource.GetNamespace(), j.Resource.GetName(), id)
}
