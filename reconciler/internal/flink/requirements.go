package flink

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// Requirements are what the adaptive scheduler may give each of a job's vertices, by its id.
type Requirements map[string]Requirement

// Requirement is that of one vertex.
type Requirement struct {
	Parallelism Bounds `json:"parallelism"`
}

// Bounds are a parallelism: the job does not run below Lower, and takes Upper if there are slots for it.
type Bounds struct {
	Lower int64 `json:"lowerBound"`
	Upper int64 `json:"upperBound"`
}

// Requirements returns those of the job. Only the adaptive scheduler has any, since Flink 1.18.
func (c Client) Requirements(ctx context.Context, job v1beta1.JobID) (Requirements, error) {
	return get[Requirements](ctx, c, requirementsPath(job))
}

// Require replaces them, and does not wait for the job to follow. Flink wants every vertex named.
func (c Client) Require(ctx context.Context, job v1beta1.JobID, requirements Requirements) error {
	body, err := json.Marshal(requirements)
	if err == nil {
		_, err = c.do(ctx, http.MethodPut, requirementsPath(job), body)
	}
	return err
}

func requirementsPath(job v1beta1.JobID) string { return jobPath(job) + "/resource-requirements" }
