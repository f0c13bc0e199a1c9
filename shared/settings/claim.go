package settings

import (
	"cmp"
	"strings"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

// ClaimMode says what Flink does with the snapshot that a job starts from.
type ClaimMode string

// The values of ClaimMode.
const (
	// NoClaim leaves the snapshot alone, and forces a full checkpoint so that the job does not depend on it.
	NoClaim ClaimMode = "NO_CLAIM"
	// Claim uses its files, and deletes them when it no longer needs them.
	Claim ClaimMode = "CLAIM"
	// Legacy may use its files, and never deletes them.
	Legacy ClaimMode = "LEGACY"
)

// ClaimMode returns that of the job.
func (r *Resolved) ClaimMode() ClaimMode { return claimModeIn(r.Config) }

func claimModeIn(config flinkconf.Config) ClaimMode {
	return cmp.Or(ClaimMode(strings.ToUpper(strings.TrimSpace(config[flinkconf.ClaimMode]))), NoClaim)
}

// IgnoresClaimMode reports whether Flink restores under NO_CLAIM whatever is set, as its standalone entry point does.
func (r *Resolved) IgnoresClaimMode() bool { return usesStandaloneEntryPoint(r.Spec, r.Session) }

func usesStandaloneEntryPoint(spec *v1beta1.FlinkDeploymentSpec, cluster *Session) bool {
	return cluster == nil && spec.DeploymentMode() == v1beta1.DeploymentModeStandalone
}

// CannotCheckpoint reports whether a run that has no checkpoint of its own will never complete one: it is a
// batch job, or has changelog state and was restored under NO_CLAIM. With checkpoints off, the latter does no harm.
func (r *Resolved) CannotCheckpoint() bool {
	reported := r.start.reported
	unclaimed := r.start.restored && (r.ClaimMode() == NoClaim || r.IgnoresClaimMode())
	return reported != nil && (reported.Batch || reported.Changelog && unclaimed && r.Checkpoints())
}
