package decide

import "time"

// driftInterval is how often a job at rest has the figures written to its status that are always moving.
const driftInterval = 10 * time.Minute

// WithoutDrift returns the step with those figures left as they are stored, and reports whether any had moved.
func WithoutDrift(s Situation, step Step) (_ Step, drifted bool) {
	if stored, next := s.Record.State.Checkpoint, step.Record.State.Checkpoint; stored.ID > 0 && next.ID > stored.ID && next.JobStart == stored.JobStart {
		step.Record.State.Checkpoint, drifted = stored, true
	}
	if stored := s.Record.Autoscaler.Evaluation; onlyDrifted(stored, step.Record.Autoscaler.Evaluation) {
		step.Record.Autoscaler.Evaluation, drifted = stored, true
	}
	return step, drifted
}
