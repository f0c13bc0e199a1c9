package controller

import (
	"golang.org/x/time/rate"

	"github.com/holdfast-operator/holdfast/reconciler/internal/decide"
)

// driftPerSecond is above what 10,000 jobs at rest write.
const driftPerSecond = 20

// NewDriftBudget returns a budget for [Jobs.Drift]. After an outage every job is due such a write at once.
func NewDriftBudget() *rate.Limiter { return rate.NewLimiter(driftPerSecond, 5*driftPerSecond) }

// withinBudget leaves a figure that has only drifted to a later look, if too many are being written.
func (r *Jobs) withinBudget(s decide.Situation, step decide.Step) decide.Step {
	if still, drifted := decide.WithoutDrift(s, step); drifted && r.Drift != nil && !r.Drift.AllowN(s.Now, 1) {
		return still
	}
	return step
}
