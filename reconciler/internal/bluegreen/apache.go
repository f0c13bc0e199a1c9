package bluegreen

import (
	"time"

	"github.com/holdfast-operator/holdfast/reconciler/internal/decide"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// A value of [v1beta1.BlueGreenState] is one of these and a color.
const (
	activePrefix        = "ACTIVE_"
	savepointingPrefix  = "SAVEPOINTING_"
	transitioningPrefix = "TRANSITIONING_TO_"
)

// writeApacheFields derives the Apache operator's part of the status. Nothing is decided from it.
func (p *pass) writeApacheFields(outcome decide.Outcome) {
	status := &p.status
	status.BlueGreenState = p.state()
	status.AbortTimestamp, status.DeploymentReadyTimestamp, status.SavepointTriggerID = "", "", ""
	if sw := status.Switch; sw != nil && sw.Phase != v1beta1.SwitchAborting {
		if sw.Phase == v1beta1.SwitchStarting && !sw.Since.IsZero() {
			status.AbortTimestamp = p.deadline().UTC().Format(time.RFC3339)
		}
		if !sw.ProvenAt.IsZero() {
			status.DeploymentReadyTimestamp = sw.ProvenAt.UTC().Format(time.RFC3339)
		}
		if p.Snapshot != nil {
			status.SavepointTriggerID = p.Snapshot.Status.TriggerID
		}
	}

	job := v1beta1.JobRunning
	switch {
	case outcome.Health == decide.Stalled:
		job = v1beta1.JobFailing
	case outcome.Health == decide.Reconciling:
		job = v1beta1.JobReconciling
	case outcome.Reason == v1beta1.ReasonJobSuspended:
		job = v1beta1.JobSuspended
	case outcome.Reason == v1beta1.ReasonJobFinished:
		job = v1beta1.JobFinished
	}
	status.JobStatus = v1beta1.JobStatus{State: job}
}

func (p *pass) state() v1beta1.BlueGreenState {
	step, color := activePrefix, p.status.Active.Color
	switch sw := p.status.Switch; {
	case color == "", !p.status.EverRan && color == v1beta1.Blue && p.rec.Spec != nil && p.rec.Spec.Job.Suspended():
		return v1beta1.InitializingBlue
	case !p.status.EverRan:
		step = transitioningPrefix
	case sw == nil, sw.Phase == v1beta1.SwitchAborting:
	case sw.Phase == v1beta1.SwitchSavepointing:
		step = savepointingPrefix
	default:
		step, color = transitioningPrefix, sw.To.Color
	}
	return v1beta1.BlueGreenState(step + string(color))
}

// handingBack reports whether the resource is to go back to the Apache operator now. A switch is finished first.
func (p *pass) handingBack() bool {
	return v1beta1.IsHandedBack(p.Resource) && !v1beta1.IsPaused(p.Resource) && p.status.Switch == nil
}

// handBack leaves of the status what the Apache operator knows. The sides hand themselves back.
func (p *pass) handBack(step *Step) {
	p.status.Outcome, p.status.Active, p.status.Deployed, p.status.EverRan = v1beta1.Outcome{}, v1beta1.Side{}, nil, false
	step.Deployed = nil
	step.Events = append(step.Events, decide.Event{Reason: decide.EventHandedBack, Message: "Handed back, and so is each side once it says so"})
}
