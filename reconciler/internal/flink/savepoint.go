package flink

import (
	"cmp"
	"context"
	"net/url"
	"regexp"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// StopRequest asks for a job to be stopped with a savepoint.
type StopRequest struct {
	// TriggerID makes the request idempotent: sent twice, it takes one savepoint.
	TriggerID string                      `json:"triggerId"`
	Directory string                      `json:"targetDirectory"`
	Format    v1beta1.SavepointFormatType `json:"formatType"`
	// Drain fires all timers first, after which the job should not be resumed.
	Drain bool `json:"drain"`
}

// Stop asks for the job to be stopped with a savepoint, and does not wait.
func (c Client) Stop(ctx context.Context, job v1beta1.JobID, request StopRequest) error {
	_, err := post(ctx, c, jobPath(job)+"/stop", request)
	return err
}

// TriggerState is how far a savepoint has come.
type TriggerState int

// The values of TriggerState.
const (
	// TriggerUnknown was never received, or was forgotten: with time, or in a JobManager's restart.
	TriggerUnknown TriggerState = iota
	TriggerInProgress
	TriggerCompleted
	TriggerFailed
)

// Trigger is the result of a request for a savepoint.
type Trigger struct {
	State TriggerState
	// Path is that of a completed savepoint, and Cause why one failed.
	Path, Cause string
}

// writtenAnyway is how Flink reports a savepoint that is complete, of a job that then failed to stop.
var writtenAnyway = regexp.MustCompile(`(?m)^[\w.: ]*StopWithSavepointStoppingException: A savepoint has been created at: (.+), but the corresponding job`)

// Savepoint returns how far the savepoint with this trigger id has come.
func (c Client) Savepoint(ctx context.Context, job v1beta1.JobID, triggerID string) (Trigger, error) {
	state, result, err := poll[struct {
		Location string    `json:"location"`
		Cause    exception `json:"failure-cause"`
	}](ctx, c, jobPath(job)+"/savepoints/"+url.PathEscape(triggerID))
	switch {
	case state != TriggerCompleted:
		return Trigger{State: state}, err
	case result.Location != "":
		return Trigger{State: TriggerCompleted, Path: result.Location}, nil
	case writtenAnyway.MatchString(result.Cause.StackTrace):
		return Trigger{State: TriggerCompleted, Path: writtenAnyway.FindStringSubmatch(result.Cause.StackTrace)[1]}, nil
	default:
		return Trigger{State: TriggerFailed, Cause: cmp.Or(result.Cause.String(), "Flink gave no cause")}, nil
	}
}
