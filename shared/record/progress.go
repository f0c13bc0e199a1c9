package record

import "github.com/holdfast-operator/holdfast/shared/api/v1beta1"

// Progress is the only writer of where a job's newest state is: State.Base, State.Progress and Run.Guarded.
// Each method is named for what has happened.
type Progress struct{ r *Record }

// Progress returns the writer for this record.
func (r *Record) Progress() Progress { return Progress{r} }

// Rebased notes that the job is stopped, and that its newest state is at point. A nil point is empty state.
func (p Progress) Rebased(point *v1beta1.RestorePoint) {
	was := p.r.State
	p.r.State = v1beta1.State{
		Base: point, CheckpointDir: was.CheckpointDir, WrittenBy: was.WrittenBy, MaxParallelism: was.MaxParallelism,
		Searchable: was.Searchable, EverRan: was.EverRan, GivenUp: was.GivenUp, TakesCheckpoints: was.TakesCheckpoints,
		CheckpointRoot: was.CheckpointRoot,
	}
}

// RunsFromBase notes that the job has been started from its base, and is not known to have newer state.
func (p Progress) RunsFromBase() { p.r.State.Progress = v1beta1.ProgressPossible }

// Checkpointed notes that the job has, or may have, state that is newer than its base. The base is not used again.
func (p Progress) Checkpointed() {
	p.r.State.Progress, p.r.State.OnlyStopping = v1beta1.ProgressCheckpointed, false
}

// BaseNumbered notes the checkpoint id that Flink has reported for the base.
func (p Progress) BaseNumbered(id int64) {
	base := *p.r.State.Base
	base.CheckpointID = id
	p.r.State.Base = &base
}

// TakenBack makes state that was given up the job's own again.
func (p Progress) TakenBack(given v1beta1.GivenUpState) {
	p.Rebased(given.Base)
	state := &p.r.State
	state.Progress, state.CheckpointDir, state.Checkpoint.ID = given.Progress, given.CheckpointDir, given.CheckpointID
	state.WrittenBy, state.GivenUp, state.EverRan = given.WrittenBy, nil, true
}

// Inherited notes that the job carries on from the checkpoints of an earlier resource of its name.
func (p Progress) Inherited() {
	p.r.State = v1beta1.State{Progress: v1beta1.ProgressCheckpointed, EverRan: true}
}

// Guarded notes whether a JobManager that restarts must be kept from using the run's restore path.
func (p Progress) Guarded(guarded bool) { p.r.Run.Guarded = guarded }

// Opened notes that the plugin, if the run has it, is to let any JobManager start the job again.
func (p Progress) Opened() {
	if p.r.Run.Plugin == v1beta1.PluginGuarding {
		p.r.Run.Plugin, p.r.History.Recorded = v1beta1.PluginOpen, "" // It may not have written its record.
	}
}

// foundAt notes the restore point in a status that the Apache operator wrote.
func (p Progress) foundAt(path string) { p.r.State.Base = &v1beta1.RestorePoint{Path: path} }
