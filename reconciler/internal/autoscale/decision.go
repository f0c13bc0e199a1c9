package autoscale

import (
	"time"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// Input is all that a decision depends on.
type Input struct {
	Now time.Time
	// Spec is the user's, without overrides. It gives the options, and the size of a TaskManager.
	Spec *settings.Resolved
	// Overrides are those in force.
	Overrides v1beta1.Overrides
	Window    Window
	History   History
}

// Decision is what to do about a job, and why.
type Decision struct {
	Outcome Outcome
	// Message is a sentence on the outcome. It has no time or rate, so it seldom changes.
	Message string
	// Vertices are in the order that records flow. There are none before the second sample.
	Vertices []VertexReport
	// History is the one to keep, unless Rescale is carried out.
	History History
	// Rescale is nil unless the outcome is [Scaling].
	Rescale *Rescale
	// Events are raised anew by each evaluation for as long as their cause lasts.
	Events []Event
}

// Rescale is a change to carry out. The caller may refuse it, and then drops all of it.
// Once it is deployed, the caller starts an empty [Window], so that the same samples decide nothing twice.
type Rescale struct {
	// Overrides replace those in force, and name every vertex.
	Overrides v1beta1.Overrides
	// History replaces that of the decision.
	History History
	// Report is the message of the ScalingReport event.
	Report string
}

// Outcome is where an evaluation ended.
type Outcome string

// The outcomes.
const (
	Stabilizing    Outcome = "Stabilizing"
	Collecting     Outcome = "Collecting"
	Balanced       Outcome = "Balanced"
	MemoryPressure Outcome = "MemoryPressure"
	AdviceOnly     Outcome = "AdviceOnly"
	ExcludedPeriod Outcome = "ExcludedPeriod"
	QuotaReached   Outcome = "QuotaReached"
	Scaling        Outcome = "Scaling"
)

// VertexReport is what was measured of a vertex, and what follows. Its numbers are finite, and 0 if unknown.
type VertexReport struct {
	ID   VertexID
	Name string
	// Recommended is what the vertex would get if the job were rescaled now, or once its scale-down is due.
	Parallelism, Recommended int
	// Load is the share of its time that it is busy, from 0 to 1.
	Load float64
	// Capacity is its true processing rate, and TargetRate what arrives for it, in records a second.
	Capacity, TargetRate float64
	// Backlog is how many records wait for a source.
	Backlog float64
	Reason  Reason
	// Message is a sentence on the reason.
	Message string
}

// Reason is why a vertex has its recommendation.
type Reason string

// The reasons.
const (
	Measuring          Reason = "Measuring"
	Excluded           Reason = "Excluded"
	Finished           Reason = "Finished"
	NoMetrics          Reason = "NoMetrics"
	WithinBounds       Reason = "WithinBounds"
	Overloaded         Reason = "Overloaded"
	Backlogged         Reason = "Backlogged"
	Underused          Reason = "Underused"
	ScaleDownDelayed   Reason = "ScaleDownDelayed"
	Limited            Reason = "Limited"
	Ineffective        Reason = "Ineffective"
	ConflictingSignals Reason = "ConflictingSignals"
)

// Event is something to tell the user. One with the same reason and key is not to be repeated
// within scaling.event.interval.
type Event struct {
	Reason  EventReason
	Warning bool
	// Key leaves out what differs from one evaluation to the next, such as rates.
	Key     string
	Message string
}

// EventReason is the reason of a Kubernetes event.
type EventReason string

// The reasons of events. All but the first are the Apache operator's.
const (
	EventOptionIgnored  EventReason = "AutoscalerOptionIgnored"
	EventScalingReport  EventReason = "ScalingReport"
	EventIneffective    EventReason = "IneffectiveScaling"
	EventLimited        EventReason = "ScalingLimited"
	EventMemoryPressure EventReason = "MemoryPressure"
	EventQuotaReached   EventReason = "ResourceQuotaReached"
	EventMemoryAdvice   EventReason = "Configuration recommendation"
)
