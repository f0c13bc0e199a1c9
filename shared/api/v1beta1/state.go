package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Deployed is what the deployed spec asked for, and what it used up.
type Deployed struct {
	// Generation is the generation of the deployed spec.
	Generation int64 `json:"generation,omitempty"`

	// UpgradeMode is the user's mode, and absent if the spec names none.
	// It is intent only, and does not say where state is.
	UpgradeMode UpgradeMode `json:"upgradeMode,omitempty"`

	// StableUpgradeMode is the user's mode in the last stable spec.
	StableUpgradeMode UpgradeMode `json:"stableUpgradeMode,omitempty"`

	// StableFinished is true if the job of the last stable spec ran to its end. A rollback would run it again.
	StableFinished bool `json:"stableFinished,omitempty"`

	// SpentRedeployNonces are the latest values of savepointRedeployNonce that took effect, newest first.
	SpentRedeployNonces []int64 `json:"spentRedeployNonces,omitzero"`

	// SpentAllows are the latest values of holdfast.dev/allow that let a change pass, newest first.
	SpentAllows []string `json:"spentAllows,omitzero"`

	// SpentRestores are the latest values that a restore has acted on, newest first.
	SpentRestores []string `json:"spentRestores,omitzero"`

	// RestoreFromRemoved is true if holdfast.dev/restore-from has been removed since, so that its return is reported.
	RestoreFromRemoved bool `json:"restoreFromRemoved,omitempty"`

	// LastRecovery is the serial number of the last holdfast.dev/recover that has been acted on.
	LastRecovery int64 `json:"lastRecovery,omitempty"`

	// SpentAbort is the present value of holdfast.dev/abort, once it has been acted on.
	SpentAbort string `json:"spentAbort,omitempty"`

	// SpentAssumeStopped is the present value of holdfast.dev/assume-stopped, once it has been acted on.
	SpentAssumeStopped string `json:"spentAssumeStopped,omitempty"`

	// SpentEarlier has a digest of each spent value that the other fields no longer show. It is never shortened.
	SpentEarlier []string `json:"spentEarlier,omitzero"`

	// JarHeaderHost is the host of a session job's jar from before Holdfast kept a list of hosts. It
	// goes on getting the operator's header while the job uses it. It is "-" if there is none.
	JarHeaderHost string `json:"jarHeaderHost,omitempty"`

	// EarlierJars are a session job's jars from before Holdfast kept a list of prefixes. They go on being
	// fetched with the operator's credentials while the job uses them. It is empty if there are none.
	EarlierJars *EarlierJars `json:"earlierJars,omitempty"`

	// SQLPlans are the compiled plans of its SQL, and then those of earlier scripts, newest first.
	SQLPlans []SQLPlan `json:"sqlPlans,omitzero"`

	// ReleasedAt is when the deployed spec's time to become stable began.
	ReleasedAt metav1.Time `json:"releasedAt,omitzero"`

	// Withdrawn is a spec that was rolled back or aborted. It is not tried again until it is edited.
	Withdrawn Withdrawal `json:"withdrawn,omitzero"`
}

// EarlierJars are the jars that a session job had when it was adopted, or when Holdfast was upgraded.
type EarlierJars struct {
	// Digests are the SHA-256 of each URI.
	Digests []string `json:"digests,omitzero"`
	// EnvironmentOnly is true if they were fetched without the storage options in the operator's file.
	EnvironmentOnly bool `json:"environmentOnly,omitempty"`
}

// Withdrawal is a spec that was given up.
type Withdrawal struct {
	// Generation is the spec's generation.
	Generation int64 `json:"generation,omitempty"`
	// Reason is RolledBack or Aborted.
	Reason Reason `json:"reason,omitempty"`
	// Cause is what was wrong with it.
	Cause string `json:"cause,omitempty"`
}

// StateSource is where a start gets its state.
//
// +kubebuilder:validation:Enum=Empty;RestorePoint;HAData
type StateSource string

// The values of StateSource.
const (
	SourceEmpty        StateSource = "Empty"
	SourceRestorePoint StateSource = "RestorePoint"
	SourceHAData       StateSource = "HAData"
)

// State says where a job's newest state is: at its base, unless the job has moved past it.
type State struct {
	// Base is the restore point that the job last started from, or stopped at. Without
	// one, the base is empty state.
	Base *RestorePoint `json:"base,omitempty"`

	// Progress is whether there is state newer than the base. Absent, there is none.
	Progress Progress `json:"progress,omitempty"`

	// HACheckpoint is the checkpoint that HA data pointed to when the job was stopped. It is
	// cleared when a newer one is seen.
	HACheckpoint *RestorePoint `json:"haCheckpoint,omitempty"`

	// CheckpointDir is the folder that Flink was seen to write this job's checkpoints to.
	CheckpointDir string `json:"checkpointDir,omitempty"`

	// CheckpointRoot is the folder that the job's code has put in place of execution.checkpointing.dir, if it has.
	CheckpointRoot string `json:"checkpointRoot,omitempty"`

	// SavepointPrefix begins the path of a savepoint that was asked for, and may have been
	// written unseen.
	SavepointPrefix string `json:"savepointPrefix,omitempty"`

	// OnlyStopping is true while that savepoint is the one sign that the job has moved past its base.
	OnlyStopping bool `json:"onlyStopping,omitempty"`

	// SavepointFormat is the format that that savepoint was asked for in.
	SavepointFormat SavepointFormatType `json:"savepointFormat,omitempty"`

	// TakesCheckpoints is true if a job that names no upgradeMode is configured to take
	// checkpoints, or was seen to complete one. Its state is then kept.
	TakesCheckpoints bool `json:"takesCheckpoints,omitempty"`

	// Checkpoint is one that the job is known to have completed. It is not the latest, but no
	// older state can be the newest.
	Checkpoint Milestone `json:"checkpoint,omitzero"`

	// Rewound is true if Flink took the job back past that checkpoint, so that only storage has the newest state.
	Rewound bool `json:"rewound,omitempty"`

	// Searchable is true if the reconciler can look for the job's checkpoints in storage.
	Searchable bool `json:"searchable,omitempty"`

	// Prior is what another resource of this name has left. It is only set while that holds a start.
	Prior *PriorState `json:"prior,omitempty"`

	// Missing is true if the job's newest state is known to be gone, or was looked for in vain.
	Missing bool `json:"missing,omitempty"`
	// Unsearched is true if it is missing only since storage could not be read at a suspend. The resume looks again.
	Unsearched bool `json:"unsearched,omitempty"`

	// Uncommitted is a savepoint that the job ran on from, if nothing as new is left.
	// It is only used if the user names it.
	Uncommitted string `json:"uncommitted,omitempty"`

	// GivenUp is the state that the job had before the user named a path.
	// It is kept until the job has run from that path.
	GivenUp *GivenUpState `json:"givenUp,omitempty"`

	// WrittenBy describes the spec that wrote the newest state. It is absent if there is
	// none, or if it is at a path that the user gave.
	WrittenBy StateWriter `json:"writtenBy,omitzero"`

	// MaxParallelism is the highest parallelism that the state can be restored at, as Flink reported it.
	MaxParallelism int64 `json:"maxParallelism,omitempty"`

	// EverRan is true once any start of this resource has been seen running.
	EverRan bool `json:"everRan,omitempty"`
}

// Milestone is a completed checkpoint.
type Milestone struct {
	// ID is its number.
	ID int64 `json:"id,omitempty"`
	// JobStart is the jobStatus.startTime of the job that wrote it, which is new with each JobManager.
	JobStart string `json:"jobStart,omitempty"`
	// Time is when it was seen.
	Time metav1.Time `json:"time,omitzero"`
}

// GivenUpState is what it takes to go back to a job's state, if the path that replaces it cannot be restored.
type GivenUpState struct {
	// JobID is the job that had it.
	JobID JobID `json:"jobId,omitempty"`
	// Base is that job's base.
	Base *RestorePoint `json:"base,omitempty"`
	// Progress is whether the job had moved past it.
	Progress Progress `json:"progress,omitempty"`
	// CheckpointDir is the folder of the job's checkpoints.
	CheckpointDir string `json:"checkpointDir,omitempty"`
	// CheckpointID is the number of a checkpoint that the job is known to have completed.
	CheckpointID int64 `json:"checkpointId,omitempty"`
	// WrittenBy describes the spec that wrote the state.
	WrittenBy StateWriter `json:"writtenBy,omitzero"`
	// Time is that job's place in the history.
	Time metav1.Time `json:"time,omitzero"`
	// Wanted is true once an abort has asked for it back.
	Wanted bool `json:"wanted,omitempty"`
}

// StateWriter is what a restore needs to know of the spec that wrote some state.
type StateWriter struct {
	// FlinkVersion is its version of Flink.
	FlinkVersion FlinkVersion `json:"flinkVersion,omitempty"`

	// HAStore is a digest of its kind of high availability and its storage folder. It is
	// absent if high availability was off.
	HAStore string `json:"haStore,omitempty"`

	// MaxParallelism is its pipeline.max-parallelism, if it set one.
	MaxParallelism int64 `json:"maxParallelism,omitempty"`

	// Backend is its state backend: hashmap, rocksdb, forst or custom.
	Backend string `json:"backend,omitempty"`

	// Volumes is a digest of the volumes that its file: folders were on. It is absent if it had none.
	Volumes string `json:"volumes,omitempty"`
}

// Progress is whether a job has state newer than its base.
//
// +kubebuilder:validation:Enum=Possible;Checkpointed
type Progress string

// The values of Progress.
const (
	// ProgressNone means that the base is the newest state.
	ProgressNone Progress = ""
	// ProgressPossible means that a job was started from the base, and no checkpoint has been seen yet.
	ProgressPossible Progress = "Possible"
	// ProgressCheckpointed means that the base is outdated. The newest state is reached
	// through the running job or its HA data.
	ProgressCheckpointed Progress = "Checkpointed"
)

// RestorePoint is a savepoint or checkpoint that a job can start from.
type RestorePoint struct {
	// Path is where it is stored.
	Path string `json:"path,omitempty"`

	// Kind is Savepoint or Checkpoint. It is absent for a path that the user gave.
	Kind RestorePointKind `json:"kind,omitempty"`

	// Format is that of a savepoint that Holdfast stopped the job with.
	Format SavepointFormatType `json:"format,omitempty"`

	// JobID is the job that wrote it. It is absent for a path that the user gave.
	JobID JobID `json:"jobId,omitempty"`

	// CheckpointID is its number, if known. Flink numbers savepoints and checkpoints in one sequence.
	CheckpointID int64 `json:"checkpointId,omitempty"`

	// WhileRunning is true of a savepoint that the job ran on from. Such a savepoint commits nothing, so a
	// start from it can lose the output of a transactional sink.
	WhileRunning bool `json:"whileRunning,omitempty"`

	// Kept is true of a savepoint in restorePoints that no FlinkStateSnapshot would dispose of. It stays
	// in that list when it has no such resource.
	Kept bool `json:"kept,omitempty"`

	// Time is when it was completed, or else when it was recorded.
	Time metav1.Time `json:"time,omitzero"`
}

// RestorePointKind tells savepoints from checkpoints.
//
// +kubebuilder:validation:Enum=Savepoint;Checkpoint
type RestorePointKind string

// The values of RestorePointKind.
const (
	RestorePointSavepoint  RestorePointKind = "Savepoint"
	RestorePointCheckpoint RestorePointKind = "Checkpoint"
)
