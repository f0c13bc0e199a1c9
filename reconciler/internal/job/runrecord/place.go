package runrecord

import (
	"cmp"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/history"
	"github.com/holdfast-operator/holdfast/shared/record"
)

// Track keeps the resource's place in the history up to date. A run that was not started with one gets its own
// start's time, and never the present: the resource may be a stale copy.
func Track(j view.Job) record.Record {
	if !j.Record.KeepsState() {
		return followFolder(j)
	}
	at := &j.Record.History
	switch at.Owner = cmp.Or(at.Owner, j.Resource.GetUID()); {
	case j.IsStandby():
		at.Standby = true
	case at.Standby:
		at.Standby, at.Time, at.Recorded = false, nextTime(j), ""
	case at.Time.IsZero() && j.Record.Job.JobID != "":
		at.Time = startTime(j)
	}
	return followFolder(j)
}

// Begin gives a run that has just been recorded its place. A start from HA data into the same folder keeps the
// job id, and so needs no record of its own.
func Begin(j view.Job) record.Record {
	folder := j.Record.History.Folder
	j.Record = followFolder(j)
	at, run := &j.Record.History, &j.Record.Run
	at.Owner = j.Resource.GetUID()
	if run.Source == v1beta1.SourceHAData && at.Folder == folder {
		return j.Record
	}
	at.Time, at.Recorded = nextTime(j), ""
	if run.Plugin == "" {
		return j.Record
	}
	run.PluginRecord = lookup.PluginEntry(at.Time.Time, run.ID)
	if history.NameOf(j.Resource) == j.Resource.GetName() {
		asPlugin := j // It writes to the new folder only.
		asPlugin.Record.History.MovedFrom = ""
		at.Recorded = Digest(asPlugin)
	}
	return j.Record
}

// Written notes that a look-up pod has written the record.
func Written(j view.Job) record.Record {
	if !j.Deployed.Suspended() {
		j.Record.History.MovedFrom = ""
	}
	j.Record.History.Recorded = Digest(j)
	return j.Record
}

// ForPlugin returns the record that the plugin is to write, and its file. A side's is under the side's own name,
// since it may never become the active one.
func ForPlugin(j view.Job) (_ history.Record, file string) {
	r := Of(j)
	r.Name = j.Resource.GetName()
	place := lookup.Place{CheckpointDir: Folder(j.Deployed), Namespace: r.Namespace, Name: r.Name}
	return r, place.File(j.Record.Run.PluginRecord)
}

// Write returns the request to add a record to the history in a folder.
func Write(j view.Job, r history.Record, folder string) *lookup.Write {
	return &lookup.Write{CheckpointDir: folder, Record: r, Entry: lookup.HelperEntry(r.Time.Time, j.Now, j.NewID[:8])}
}

func followFolder(j view.Job) record.Record {
	at := &j.Record.History
	if !Kept(j) || at.Folder == Folder(j.Deployed) {
		return j.Record
	}
	if at.Recorded != "" || at.MovedFrom == "" { // Else the folder that it leaves never had a record.
		at.MovedFrom = at.Folder
	}
	if at.Folder = Folder(j.Deployed); at.MovedFrom == at.Folder {
		at.MovedFrom = ""
	}
	return j.Record
}

// nextTime is later than all that the resource knows of the history, whatever the clocks say.
func nextTime(j view.Job) metav1.Time {
	if next := j.Record.History.Time.Add(time.Second); next.After(j.Now) {
		return record.Stamp(next)
	}
	return record.Stamp(j.Now)
}

func startTime(j view.Job) metav1.Time {
	run := j.Record.Run
	if millis, err := strconv.ParseInt(j.Record.Job.StartTime, 10, 64); err == nil && run.Adopted {
		return record.Stamp(time.UnixMilli(millis))
	}
	return cmp.Or(run.StartedAt, record.Stamp(j.Now))
}
