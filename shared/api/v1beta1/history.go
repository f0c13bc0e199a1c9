package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// History is where a resource stands in its job's history, which is kept beside the checkpoints.
type History struct {
	// Time puts its records in order among those of other runs. It rises with each new job id or folder.
	Time metav1.Time `json:"time,omitzero"`
	// Folder is the checkpoint folder that has its records.
	Folder string `json:"folder,omitempty"`
	// MovedFrom is the folder before that one, until a record there leads to the new one.
	MovedFrom string `json:"movedFrom,omitempty"`
	// Recorded is a digest of its latest record. It is absent while its run has none.
	Recorded string `json:"recorded,omitempty"`
	// Owner is the UID of the resource that last knew its place. On any other, the status is a copy.
	Owner types.UID `json:"owner,omitempty"`
	// Standby is true while it is the side of a blue/green deployment that writes no records.
	Standby bool `json:"standby,omitempty"`
	// LastStatusLeft is true until the last status of an earlier resource of its name has been removed.
	LastStatusLeft bool `json:"lastStatusLeft,omitempty"`
}

// PriorState is the state that another resource of this name has left.
type PriorState struct {
	// JobID is the job that it last ran.
	JobID JobID `json:"jobId,omitempty"`
	// Time is that run's place in the history.
	Time metav1.Time `json:"time,omitzero"`
	// Newest is its newest restore point, if that was found.
	Newest *RestorePoint `json:"newest,omitempty"`
	// NotFound is true if it had state, and its newest was not found.
	NotFound bool `json:"notFound,omitempty"`
	// Rival is a later snapshot of a job that had this name as another kind of resource.
	Rival *RestorePoint `json:"rival,omitempty"`
	// Superseded is true if the new resource's initialSavepointPath is at least as new.
	Superseded bool `json:"superseded,omitempty"`
}

// PluginFault is an image in which the plugin does not load. A job in that image runs without it.
type PluginFault struct {
	// Subject is a digest of the image, and of where the plugin is mounted.
	Subject string `json:"subject,omitempty"`
	// Cause is what went wrong.
	Cause string `json:"cause,omitempty"`
}
