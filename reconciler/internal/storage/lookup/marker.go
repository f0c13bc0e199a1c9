package lookup

import (
	"encoding/json"
	"path"
	"strings"
	"time"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/redact"
)

const (
	// MarkerVersion changes only when an older reader would be misled. New fields do not change it.
	MarkerVersion = 1
	// RecordFile is the one file in the folder of a [RunRecord].
	RecordFile = "start.json"

	ownFolder = "_holdfast"
)

// Place is where the marker and the run records of a resource's name are kept.
type Place struct {
	CheckpointDir string `json:"checkpointDir"`
	Namespace     string `json:"namespace"`
	Name          string `json:"name"`
}

// MarkerFile returns the path of the marker below CheckpointDir.
func (p Place) MarkerFile() string { return path.Join(ownFolder, p.Namespace, p.Name+".json") }

// RunsFolder returns the path below CheckpointDir that has a folder for each [RunRecord].
func (p Place) RunsFolder() string { return path.Join(ownFolder, p.Namespace, p.Name+".runs") }

// Marker says which job a resource last ran. It outlives the resource.
type Marker struct {
	Place
	Search

	// Base is the restore point that the job started from or stopped at, if there is one.
	Base *v1beta1.RestorePoint `json:"base,omitempty"`
	// KeepsCheckpoints reports that any checkpoint of the job would be in storage. If there is none, it had none.
	KeepsCheckpoints bool `json:"keepsCheckpoints,omitempty"`
	// SpentRestore is the value of holdfast.dev/restore-from that the resource had acted on.
	SpentRestore string `json:"spentRestore,omitempty"`
}

// RunRecord is what the plugin writes before a run can process anything. It is stored as a marker is.
type RunRecord struct {
	Marker

	RunID     string
	StartedAt time.Time
}

// Path returns where the record is written. The folders' names sort in the order of the runs.
func (r RunRecord) Path() string {
	return r.below(path.Join(r.RunsFolder(), r.StartedAt.UTC().Format("20060102T150405Z")+"-"+r.RunID, RecordFile))
}

// CheckpointFolder returns the folder that has the run's checkpoints.
func (r RunRecord) CheckpointFolder() string { return r.below(string(r.JobID)) }

func (p Place) below(name string) string { return strings.TrimRight(p.CheckpointDir, "/") + "/" + name }

// StoredMarker is the stored form of a [Marker]. It outlives releases, which the query does not.
type StoredMarker struct {
	Version       int                   `json:"version"`
	Namespace     string                `json:"namespace"`
	Name          string                `json:"name"`
	JobID         v1beta1.JobID         `json:"jobId"`
	Folders       []string              `json:"folders,omitempty"`
	SavepointDirs []string              `json:"savepointDirs,omitempty"`
	Base          *v1beta1.RestorePoint `json:"base,omitempty"`
	SpentRestore  string                `json:"spentRestore,omitempty"`

	KeepsCheckpoints bool `json:"keepsCheckpoints,omitempty"`
}

// Stored returns the marker without the credentials that a path of the user's choice may have.
func (m Marker) Stored() StoredMarker {
	stored := StoredMarker{
		Version: MarkerVersion, Namespace: m.Namespace, Name: m.Name, JobID: m.JobID,
		Folders: m.Folders, SavepointDirs: m.SavepointDirs, Base: m.Base.DeepCopy(),
		SpentRestore: redact.URLs(m.SpentRestore), KeepsCheckpoints: m.KeepsCheckpoints,
	}
	if stored.Base != nil {
		stored.Base.Path = redact.URLs(stored.Base.Path)
	}
	return stored
}

// Encode returns the content of the file.
func (m StoredMarker) Encode() []byte {
	data, _ := json.MarshalIndent(m, "", "  ") // It is plain data.
	return append(data, '\n')
}
