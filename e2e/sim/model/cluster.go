// Package model is a model of Flink running a job that counts its records. It needs no API server,
// starts no goroutine and reads no clock: its caller supplies the time, and carries its HA data to
// and from ConfigMaps.
//
// It shares no code with the operator, so that the two cannot agree on a mistake.
package model

import "time"

// Cluster is all that outlives the processes of one Flink cluster.
type Cluster struct {
	// App is what the cluster runs in application mode. Its faults touch every job of a session.
	*App

	// ID is the value of kubernetes.cluster-id.
	ID string
	// Storage may be shared with other clusters.
	Storage *Storage
	Timing  Timing
	// HA is the content of the HA ConfigMaps and ZooKeeper nodes. JobManagers edit it in place.
	HA HAData
	// Tenant returns the application that a session's jobs of this name belong to.
	Tenant func(name string) *App
	// Defects are those of uploaded jars, by their content.
	Defects map[string]Defect

	// owners are the applications by the names of their jobs' HA data.
	owners map[string]*App
}

// NewCluster returns a cluster that has never run, and shares its tenants with no other.
func NewCluster(id string, storage *Storage, timing Timing) *Cluster {
	tenants := map[string]*App{}
	return &Cluster{
		App: newApp(storage), ID: id, Storage: storage, Timing: timing, HA: HAData{}, owners: map[string]*App{},
		Tenant: func(name string) *App {
			if tenants[name] == nil {
				tenants[name] = newApp(storage)
			}
			return tenants[name]
		},
	}
}

// Timing is how long things take in Flink.
type Timing struct {
	// Boot runs from the start of a JobManager to the opening of its REST port.
	Boot time.Duration
	// Election follows Boot. Meanwhile REST answers that it is unavailable.
	Election  time.Duration
	Savepoint time.Duration
	// Failover is the time that a job spends in RESTARTING or CANCELLING.
	Failover time.Duration
	// Record is the time from one record to the next.
	Record time.Duration
}

// Release is a build of the job.
type Release struct {
	// Image is the content of the jar, for a job in a session.
	Image  string
	Defect Defect
}

// Defect is what is wrong with a release.
type Defect int

// The defects that a release can have.
const (
	Sound Defect = iota
	// Unpullable is an image that the registry does not have.
	Unpullable
	// FailsInMain throws before it submits a job.
	FailsInMain
	// CannotRestore runs from empty state only. In a session it can also recover its own checkpoints.
	CannotRestore
	// KeepsRestarting restores its state, and fails before the first record.
	KeepsRestarting
	// OtherPluginFolder works, and does not look for plugins where Holdfast mounts its own.
	OtherPluginFolder
)

// Attempt is a stretch of processing between a start or a failover and the next stop or crash.
type Attempt struct {
	JobID string
	// Image is that of the code that ran. After a recovery it need not be the pod's.
	Image       string
	Parallelism int
	// Query is the INSERT that ran, in a SQL job. With a compiled plan it need not be the script's.
	Query string
	// RestoredFrom is the path of the snapshot that it began with, if any.
	RestoredFrom string
	// First and Last are record numbers, which start at 1. Until the first record, Last is First-1.
	First, Last int64
	// Durable is the latest record covered by a snapshot of this attempt, or 0.
	Durable int64
}
