package settings

import (
	"time"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

// Prefix begins the key of each of the operator's options. The option tags leave it out.
const Prefix = flinkconf.OperatorPrefix

// Size is a number of bytes, written in Flink's units.
type Size int64

// GC holds the options of the sweep for what deleted resources have left. They are read from the top level of the file.
type GC struct {
	Interval time.Duration `option:"holdfast.gc.interval" default:"10 min" validate:"gt=0"`
	// GracePeriod is how long an object has to be seen unused, and unchanged, before it is removed.
	GracePeriod time.Duration `option:"holdfast.gc.grace-period" default:"1 h" validate:"gt=0"`
	// LastStatusAge is how long the last status of a deleted resource is kept.
	LastStatusAge time.Duration `option:"holdfast.gc.last-status.max-age" default:"30 d" validate:"gt=0"`
	// ReportOnly logs what would be removed, and removes nothing.
	ReportOnly bool `option:"holdfast.gc.report-only" default:"false"`
}

// Scoped holds the options that the file can set per namespace and Flink version, and that
// a resource cannot.
type Scoped struct {
	// Adopt takes resources over from the Apache operator.
	Adopt bool `option:"holdfast.adopt" default:"false"`

	ReconcileInterval  time.Duration `option:"reconcile.interval" default:"60 s" validate:"gt=0"`
	ProgressInterval   time.Duration `option:"observer.progress-check.interval" default:"2 s" validate:"gt=0"`
	FlinkClientTimeout time.Duration `option:"flink.client.timeout" default:"10 s" validate:"gt=0"`
	ManageIngress      bool          `option:"ingress.manage" default:"true"`
	// CleanupTimeout is how long a cluster may take to go, and a deletion to end.
	CleanupTimeout time.Duration `option:"resource.cleanup.timeout" default:"5 min" validate:"gt=0"`

	// CanaryTimeout is how long a canary may go unreconciled before the health check fails.
	CanaryTimeout time.Duration `option:"health.canary.resource.timeout" default:"1 min" validate:"min=3s"`
	// ExceptionLimit is how many of a job's exceptions become events in one pass. Zero is none.
	ExceptionLimit int `option:"events.exceptions.limit-per-reconciliation" default:"10" validate:"min=0"`
	ExceptionLines int `option:"events.exceptions.stacktrace-lines" default:"5" validate:"min=0"`

	// SnapshotResources, MaxSavepoints and MaxSavepointAge bound the options of [Job] of the same names.
	// Zero is no bound.
	SnapshotResources bool          `option:"snapshot.resource.enabled" default:"true"`
	MaxSavepoints     int           `option:"savepoint.history.max.count.threshold" default:"0" validate:"min=0"`
	MaxSavepointAge   time.Duration `option:"savepoint.history.max.age.threshold" default:"0"`

	// ArtifactTimeout and ArtifactSize bound the way of a session job's jar to its cluster.
	ArtifactTimeout time.Duration `option:"holdfast.artifacts.timeout" default:"10 min" validate:"gt=0"`
	ArtifactSize    Size          `option:"holdfast.artifacts.max-size" default:"1 gb" validate:"gt=0"`
	// ArtifactConnectTimeout and ArtifactReadTimeout bound the waits for an HTTP server.
	// Zero leaves that to ArtifactTimeout.
	ArtifactConnectTimeout time.Duration `option:"holdfast.artifacts.connect-timeout" default:"10 s"`
	ArtifactReadTimeout    time.Duration `option:"holdfast.artifacts.read-timeout" default:"0"`
	// JarHeaderHosts are the hosts that get the operator's user.artifacts.http.header.
	JarHeaderHosts []string `option:"holdfast.artifacts.header-hosts" validate:"dive,hostname_rfc1123|hostname_port|ip"`
	// JarPrefixes are the places that a namespace may read with the operator's credentials.
	JarPrefixes PrefixTemplates `option:"holdfast.artifacts.credential-prefixes"`
	// SubmissionTimeout is how long its main() may take before that is reported as a stall.
	SubmissionTimeout time.Duration `option:"job.submission.timeout" default:"10 min" validate:"gt=0"`
}

// Job holds the options that a resource can set in its flinkConfiguration.
type Job struct {
	// LastStateFallback lets savepoint mode use the last checkpoint when the job is not running.
	LastStateFallback bool `option:"job.upgrade.last-state-fallback.enabled" default:"true"`
	// LastStateCancels has last-state mode cancel the job, and restore from a path, even with HA data.
	LastStateCancels bool `option:"job.upgrade.last-state.job-cancel.enabled" default:"false"`
	// MaxCheckpointAge has last-state mode take a savepoint if the last checkpoint is older. Zero is no limit.
	MaxCheckpointAge time.Duration `option:"job.upgrade.last-state.max.allowed.checkpoint.age" default:"0"`

	SavepointFormat     v1beta1.SavepointFormatType `option:"savepoint.format.type" default:"CANONICAL" validate:"oneof=CANONICAL NATIVE"`
	SavepointOnDeletion bool                        `option:"job.savepoint-on-deletion" default:"false"`
	DrainOnDeletion     bool                        `option:"job.drain-on-savepoint-deletion" default:"false"`

	// SnapshotResources has the job's snapshots tracked as FlinkStateSnapshots, and not in its status.
	SnapshotResources  bool                   `option:"snapshot.resource.enabled" default:"true"`
	SavepointSchedule  Schedule               `option:"periodic.savepoint.interval"`
	CheckpointSchedule Schedule               `option:"periodic.checkpoint.interval"`
	CheckpointType     v1beta1.CheckpointType `option:"checkpoint.type" default:"FULL" validate:"oneof=FULL INCREMENTAL"`
	// SavepointGrace and CheckpointGrace are how long a manual snapshot that is tracked in the status is retried.
	SavepointGrace         time.Duration `option:"savepoint.trigger.grace-period" default:"1 min"`
	CheckpointGrace        time.Duration `option:"checkpoint.trigger.grace-period" default:"1 min"`
	IgnorePendingSavepoint bool          `option:"job.upgrade.ignore-pending-savepoint" default:"false"`

	SnapshotCleanup bool          `option:"savepoint.cleanup.enabled" default:"true"`
	DisposeOnDelete bool          `option:"savepoint.dispose-on-delete" default:"false"`
	MaxSavepoints   int           `option:"savepoint.history.max.count" default:"10"`
	MaxSavepointAge time.Duration `option:"savepoint.history.max.age" default:"24 h"`

	// Preflight checks a new spec before the job is stopped for it.
	Preflight bool `option:"holdfast.preflight.enabled" default:"true"`
	// Plugin has each start of a stateful application work only once.
	Plugin bool `option:"holdfast.plugin.enabled" default:"true"`
	// GracePeriod is how long a fault that may pass goes unreported.
	GracePeriod time.Duration `option:"holdfast.grace-period" default:"5 min" validate:"gt=0"`

	// IssuedRestTLS is read through [Resolved.RestTLS].
	IssuedRestTLS bool `option:"holdfast.rest-tls.enabled" default:"false"`

	RecoverDeployment bool `option:"jm-deployment-recovery.enabled" default:"true"`
	RestartFailed     bool `option:"job.restart.failed" default:"false"`
	// ShutdownTTL is how long the JobManager of a job that has ended stays, at most.
	ShutdownTTL time.Duration `option:"jm-deployment.shutdown-ttl" default:"1 d"`

	Rollback         bool          `option:"deployment.rollback.enabled" default:"false"`
	ReadinessTimeout time.Duration `option:"deployment.readiness.timeout" default:"5 min"`

	HealthCheck        bool          `option:"cluster.health-check.enabled" default:"false"`
	RestartsWindow     time.Duration `option:"cluster.health-check.restarts.window" default:"2 min" validate:"gt=0"`
	RestartsThreshold  int           `option:"cluster.health-check.restarts.threshold" default:"64" validate:"min=0"`
	CheckpointProgress bool          `option:"cluster.health-check.checkpoint-progress.enabled" default:"true"`
	// ProgressWindow is the longest gap between checkpoints. It is never less than Flink's own options allow.
	ProgressWindow time.Duration `option:"cluster.health-check.checkpoint-progress.window" default:"0"`

	ArtifactHeaders map[string]string `option:"user.artifacts.http.header"`
	// JarSecret names the Secret with a session job's own credentials for its jar.
	JarSecret string `option:"holdfast.artifacts.secret-name" validate:"omitempty,hostname_rfc1123,lowercase"`
	// BlockOnSessionJobs holds a session cluster's deletion for its FlinkSessionJobs.
	BlockOnSessionJobs bool `option:"session.deletion.block-on-session-jobs" default:"true"`
	// BlockOnUnmanagedJobs holds it for any other job too, and also a restart that would lose one.
	BlockOnUnmanagedJobs bool `option:"session.deletion.block-on-unmanaged-jobs" default:"true"`

	StartupProbe      bool `option:"jm-deployment.startup.probe.enabled" default:"true"`
	MergeArraysByName bool `option:"pod-template.merge-arrays-by-name" default:"false"`
}
