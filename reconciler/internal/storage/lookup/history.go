package lookup

import (
	"path"
	"strings"
	"time"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/history"
)

const (
	// RecordFile is the one file in the folder of each record. A store that lists only folders can list those.
	RecordFile = "record.json"

	ownFolder = "_holdfast"
	timeForm  = "20060102T150405Z"
)

// Place is where one history is kept.
type Place struct {
	CheckpointDir string `json:"checkpointDir"`
	Namespace     string `json:"namespace"`
	Name          string `json:"name"`
}

// Marker returns the one file that the first release kept in place of a history.
func (p Place) Marker() string { return p.below(p.Name + ".json") }

// Folder returns the folder that has a folder for each record. Their names sort in the order of the history.
func (p Place) Folder() string { return p.below(p.Name + ".runs") }

// File returns the file of the record that has a name.
func (p Place) File(entry string) string { return p.Folder() + "/" + entry + "/" + RecordFile }

func (p Place) below(name string) string {
	return strings.TrimRight(p.CheckpointDir, "/") + "/" + path.Join(ownFolder, p.Namespace, name)
}

// PluginEntry names the record that the plugin writes for a run.
func PluginEntry(run time.Time, runID string) string { return run.UTC().Format(timeForm) + "-" + runID }

// HelperEntry names a record that a look-up pod writes for a run. It sorts after all earlier ones of that run, and
// before those of later runs, so a stale copy of a resource cannot come to stand at the head.
func HelperEntry(run, now time.Time, unique string) string {
	return run.UTC().Format(timeForm) + "." + now.UTC().Format(timeForm) + "-" + unique
}

// Write asks for a record to be added to the history in a checkpoint folder.
type Write struct {
	CheckpointDir string         `json:"checkpointDir"`
	Entry         string         `json:"entry"`
	Record        history.Record `json:"record"`
	// MovedFrom is a folder that gets a copy which leads to CheckpointDir, if it can still be written.
	MovedFrom string `json:"movedFrom,omitempty"`
}

// ReadHistory asks for the newest state that has been left under a name.
type ReadHistory struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Namesakes are other histories that may be of the same job.
	Namesakes []string `json:"namesakes,omitempty"`
	// CheckpointDirs may have the histories.
	CheckpointDirs []string `json:"checkpointDirs,omitempty"`
	// Left are the records in the last status of a deleted resource, which storage may lack.
	Left []history.Record `json:"left,omitempty"`

	// Initial is the new resource's initialSavepointPath, if it has one.
	Initial string `json:"initial,omitempty"`
	// Source is the path that the new resource is to start from, if there is one. The answer describes it, as Named.
	Source string `json:"source,omitempty"`
}

// Prior is what a history leads to.
type Prior struct {
	v1beta1.PriorState

	SpentRestore string `json:"spentRestore,omitempty"`
}
