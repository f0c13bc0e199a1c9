package plan

import (
	"fmt"
	"path"
	"strings"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

// Only a savepoint in canonical format carries state from one state backend to another. Checkpoints
// and native savepoints are in the format of the backend that wrote them.

// SavepointFormat returns the format of a savepoint that is taken for this change.
func (c Change) SavepointFormat() v1beta1.SavepointFormatType {
	switch {
	case c.From != nil && c.From.Backend() == flinkconf.BackendForSt:
		return v1beta1.SavepointFormatNative
	case c.ChangesBackend() && !c.involvesForSt():
		return v1beta1.SavepointFormatCanonical
	default:
		return c.To.Job.SavepointFormat
	}
}

// ChangesBackend reports whether the new spec has another state backend than the deployed one.
func (c Change) ChangesBackend() bool {
	return c.From != nil && c.From.Backend() != c.nextBackend()
}

// nextBackend takes it that the job's code goes on choosing as it did, unless the option is changed.
func (c Change) nextBackend() flinkconf.Backend {
	if c.From.Config.Backend() == c.To.Config.Backend() {
		return c.From.Backend()
	}
	return c.To.Config.Backend()
}

// involvesForSt reports whether either spec has the one backend that does not support canonical savepoints.
func (c Change) involvesForSt() bool {
	return c.From.Backend() == flinkconf.BackendForSt || c.nextBackend() == flinkconf.BackendForSt
}

// suitBackend returns p if the new spec's backend can read what p starts from. Otherwise it
// returns a plan that takes a savepoint, or an obstacle.
func (c Change) suitBackend(f Facts, p Plan) Plan {
	if !c.ChangesBackend() || p.Obstacle != NoObstacle {
		return p
	}
	// A job that works may write a checkpoint with the deployed backend at any moment.
	running := f.Cluster == ClusterRunning && f.State.Progress != v1beta1.ProgressNone && !f.State.Rewound
	goesBack := f.State.WrittenBy.Backend == string(c.nextBackend()) && (!running || c.Urgent && p.Stop != Savepoint)
	// Without the counter in its HA data, a job can take no savepoint.
	lostHAData := f.SessionHALost || c.From.HA() != flinkconf.HANone && f.HA == Absent && f.State.Checkpoint.ID > 0
	switch {
	case goesBack, p.Source == v1beta1.SourceEmpty:
		return p
	case running && !lostHAData && c.SavepointDir() != "" && !c.involvesForSt():
		return Plan{Stop: Savepoint, Source: v1beta1.SourceRestorePoint}
	case c.Accepted.OtherBackend, !running && (c.writerUnknown(f) || c.anyBackendReads(f, p)):
		return p
	default:
		return blocked(BackendChanged)
	}
}

// suitBackendToPath is [Change.suitBackend] for a start from a path that the user gives. The format
// there is known only if it is one of the job's own checkpoints.
func (c Change) suitBackendToPath(f Facts, p Plan) Plan {
	if c.ChangesBackend() && !c.Accepted.OtherBackend && isOwnCheckpoint(p.Point, f) &&
		f.State.WrittenBy.Backend != string(c.nextBackend()) {
		return blocked(BackendChanged)
	}
	return p
}

func isOwnCheckpoint(point *v1beta1.RestorePoint, f Facts) bool {
	return point != nil && f.State.CheckpointDir != "" && strings.HasPrefix(point.Path, f.State.CheckpointDir+"/chk-")
}

// writerUnknown reports that no record says which backend wrote the state, and that the deployed one
// has not shown that it can read it. The change may then be the very correction.
func (c Change) writerUnknown(f Facts) bool {
	return f.State.WrittenBy.Backend == "" && !c.From.Suspended() &&
		(!f.Ran || f.State.Progress == v1beta1.ProgressPossible)
}

// anyBackendReads reports whether the source of a plan for a stopped job is, or may well be, a canonical savepoint.
func (c Change) anyBackendReads(f Facts, p Plan) bool {
	point := p.Point
	switch {
	case point != nil && point.Kind == "" && point.JobID == "" && f.State.WrittenBy.Backend == "":
		return true // The user gave the path, and nothing is known of it.
	case c.involvesForSt():
		return false
	case point == nil: // The search may find the savepoint that was asked for.
		return p.Source == SourceStorage && f.State.SavepointPrefix != "" &&
			f.State.SavepointFormat == v1beta1.SavepointFormatCanonical
	case point.Kind == v1beta1.RestorePointCheckpoint, strings.HasPrefix(path.Base(point.Path), "chk-"):
		return false
	case point.Format != "":
		return point.Format == v1beta1.SavepointFormatCanonical
	default:
		return c.From.SavepointFormat() == v1beta1.SavepointFormatCanonical
	}
}

func (c Change) explainBackend(f Facts) (reason, advice string) {
	from, to := c.From.Backend(), c.nextBackend()
	reason = fmt.Sprintf("only a canonical savepoint carries state from the %s backend to %s, and ", from, to)
	switch given, _ := chosen(c, f); {
	case given.Point != nil:
		return reason + "the path to start from is a checkpoint",
			fmt.Sprintf("Restore it on %s, then change the backend", from)
	case c.involvesForSt():
		return reason + "forst does not support that format",
			fmt.Sprintf("Keep %s, or start from other state with %s", from, v1beta1.AnnotationRestoreFrom)
	case f.Cluster == ClusterRunning && c.SavepointDir() == "":
		return reason + "the job has no savepoint directory",
			fmt.Sprintf("Set %s in the same edit", flinkconf.SavepointDir.In(c.To.Version))
	default:
		return reason + "the job cannot take one now",
			fmt.Sprintf("Run the job on %s, then change the backend while it is running", from)
	}
}
