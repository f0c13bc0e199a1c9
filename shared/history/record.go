// Package history has the two things that outlive a resource: the records of its job's runs, which are kept beside
// the checkpoints, and its last status, which stays in its namespace. Later releases have to read both.
package history

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

const (
	// Version changes only when an older reader would be misled. New fields do not change it.
	Version = 1
	// MaxSize is the size of the largest record or last status, in bytes.
	MaxSize = 64 << 10
)

// Record says where the state of one run is. It has no secret.
type Record struct {
	Version   int    `json:"version"`
	Namespace string `json:"namespace"`
	// Name is that of the history: see [NameOf].
	Name string `json:"name"`
	// Time is the run's place in the history. A marker, which the first release kept instead, has none.
	Time metav1.Time `json:"time,omitzero"`
	// Image is the release that the run had. It is only for people to read.
	Image string `json:"image,omitempty"`

	JobID v1beta1.JobID `json:"jobId"`
	// Folders may hold the job's checkpoints, and SavepointDirs its savepoints.
	Folders       []string `json:"folders,omitempty"`
	SavepointDirs []string `json:"savepointDirs,omitempty"`

	// Base is the restore point that the job started from or stopped at, if there is one.
	Base *v1beta1.RestorePoint `json:"base,omitempty"`
	// PastBase reports that the job has had newer state, so the base is never its newest.
	PastBase bool `json:"pastBase,omitempty"`
	// KeepsCheckpoints reports that any checkpoint of the job would be in storage. If there is none, it had none.
	KeepsCheckpoints bool `json:"keepsCheckpoints,omitempty"`
	// Tentative reports that the record only counts if the job has a snapshot, as its base may be a mistyped path.
	Tentative bool `json:"tentative,omitempty"`

	// SeeAlso is another checkpoint folder, where the history may go on.
	SeeAlso string `json:"seeAlso,omitempty"`
	// SpentRestore is the latest value of holdfast.dev/restore-from that has been acted on.
	SpentRestore string `json:"spentRestore,omitempty"`
}

// Encode returns the content of the record's file.
func (r Record) Encode() []byte { return encode(r) }

// DecodeRecord is the inverse of [Record.Encode].
func DecodeRecord(data []byte) (r Record, err error) {
	err = decode(data, &r, &r.Version)
	return r, err
}

var jobID = regexp.MustCompile(`^[0-9a-f]{32}$`)

// CheckJobID refuses an id that Flink would not have.
func CheckJobID(id v1beta1.JobID) error {
	if !jobID.MatchString(string(id)) {
		return fmt.Errorf("the job id %q is not 32 hexadecimal digits", id)
	}
	return nil
}

// Check refuses a record whose job or base could not go into a status.
func (r Record) Check() error { return errors.Join(CheckJobID(r.JobID), checkPoint(r.Base)) }

func checkPoint(p *v1beta1.RestorePoint) error {
	kinds := []v1beta1.RestorePointKind{"", v1beta1.RestorePointCheckpoint, v1beta1.RestorePointSavepoint}
	if p != nil && (p.Path == "" || !slices.Contains(kinds, p.Kind) || p.JobID != "" && CheckJobID(p.JobID) != nil) {
		return errors.New("its base is not a restore point")
	}
	return nil
}

func encode(stored any) []byte {
	data, _ := json.MarshalIndent(stored, "", "  ") // It is plain data.
	return append(data, '\n')
}

// decode reads data into stored, of which version is a field.
func decode(data []byte, stored any, version *int) error {
	if len(data) > MaxSize {
		return fmt.Errorf("it is larger than %d bytes", MaxSize)
	}
	switch err := json.Unmarshal(data, stored); {
	case *version > Version:
		return fmt.Errorf("it has version %d, from a newer release of Holdfast", *version)
	case err != nil:
		return fmt.Errorf("it is damaged: %w", err)
	case *version != Version:
		return errors.New("it has no version")
	default:
		return nil
	}
}
