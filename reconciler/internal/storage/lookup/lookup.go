// Package lookup is what the reconciler and its look-up pods say to each other.
//
// The reconciler has no storage credentials. To read or write a job's storage it starts a pod
// of its own program with the job's account, environment and volumes. The pod finds a [Query] in
// its environment, and leaves an [Answer] as its termination message.
package lookup

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// How the pod is run.
const (
	// Command is the reconciler's subcommand that answers a query.
	Command = "look"
	// QueryVariable is the environment variable with the encoded query.
	QueryVariable = "HOLDFAST_QUERY"
	// SecretsDir has a file for each option that refers to a Secret, as in the pods of Flink.
	SecretsDir = "/opt/holdfast/secrets"
	// MaxAnswer is the most that the kubelet keeps of a termination message, in bytes.
	MaxAnswer = 4096
)

// Query asks for Write, for Check, or for one or both of Search and History.
type Query struct {
	// Options are the job's file system options, such as s3.endpoint. They may hold secrets.
	Options map[string]string `json:"options,omitempty"`
	// Flink is set if the pod runs in the job's image, and is to use its file systems.
	Flink *Flink `json:"flink,omitempty"`

	Search  *Search      `json:"search,omitempty"`
	History *ReadHistory `json:"history,omitempty"`
	Write   *Write       `json:"write,omitempty"`
	// Check is a path. The answer describes the snapshot there, as Named.
	Check string `json:"check,omitempty"`
}

// Search asks for the snapshot of one job id to restore from: its newest checkpoint, or a later
// savepoint that it stopped with. Only without those is it a savepoint that the job ran on from.
type Search struct {
	JobID v1beta1.JobID `json:"jobId"`
	// Folders may hold the job's chk-N folders. Each ends in the job id.
	Folders []string `json:"folders,omitempty"`
	// SavepointDirs may hold its savepoints, among those of other jobs. Only those for
	// which [CanTellSavepoints] holds are read.
	SavepointDirs []string `json:"savepointDirs,omitempty"`
	// Stopping reports that the job was asked to stop with a savepoint. Before Flink 1.16, nothing else
	// tells such a savepoint from one that the job ran on from.
	Stopping bool `json:"stopping,omitempty"`
}

// Answer is the result of a query.
type Answer struct {
	// Error is why storage could not be read or written. The rest is then empty.
	Error string `json:"error,omitempty"`
	// Remote reports that the error may be that of storage which Flink has its own way to.
	Remote bool `json:"remote,omitempty"`

	// Newest is nil if there is no complete snapshot.
	Newest *v1beta1.RestorePoint `json:"newest,omitempty"`
	// Checkpointed reports that the job has a complete checkpoint, and so did not finish.
	Checkpointed bool `json:"checkpointed,omitempty"`
	// Mixed reports that a checkpoint with a lower id was written after Newest.
	Mixed bool `json:"mixed,omitempty"`

	// Named is the snapshot at the path that the query names. It is nil if none was found there.
	Named *v1beta1.RestorePoint `json:"named,omitempty"`

	// Prior is what the history leads to. It is nil if there is none.
	Prior *Prior `json:"prior,omitempty"`

	// PluginFault is why the plugin does not load, if that was asked and it does not.
	PluginFault string `json:"pluginFault,omitempty"`
}

// Encode returns the query as the value of [QueryVariable].
func (q Query) Encode() string {
	data, _ := json.Marshal(q) // It is plain data.
	// The kubelet would expand $(NAME) in the user's text.
	return strings.ReplaceAll(string(data), "$", `\u0024`)
}

// DecodeQuery is the inverse of [Query.Encode].
func DecodeQuery(text string) (Query, error) {
	var q Query
	if err := json.Unmarshal([]byte(text), &q); err != nil {
		return Query{}, fmt.Errorf("decoding %s: %w", QueryVariable, err)
	}
	return q, nil
}

// envelope tells an answer that found nothing from a message that is no answer.
type envelope struct {
	Answer *Answer `json:"answer"`
}

// Encode returns the answer as a termination message.
func (a Answer) Encode() string {
	a.Error = a.Error[:min(len(a.Error), MaxAnswer/8)]
	data, _ := json.Marshal(envelope{&a}) // It is plain data.
	if len(data) > MaxAnswer {
		return Answer{Error: fmt.Sprintf("the paths that were found do not fit in %d bytes", MaxAnswer)}.Encode()
	}
	return string(data)
}

// DecodeAnswer is the inverse of [Answer.Encode]. It reports false for any other message.
func DecodeAnswer(message string) (Answer, bool) {
	var e envelope
	if json.Unmarshal([]byte(message), &e) != nil || e.Answer == nil {
		return Answer{}, false
	}
	return *e.Answer, true
}
