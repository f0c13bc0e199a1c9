package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/artifact"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// Advice rules are spec rules that only warn on create, since the Apache operator admits what they find.
// Those that find a spec that cannot start refuse an update.
const (
	MemoryTooSmall      ID = "memory-too-small"
	MemoryConflict      ID = "memory-conflict"
	ImageMissing        ID = "image-missing"
	ImageMismatch       ID = "image-mismatch"
	FlinkVersionUnknown ID = "flink-version-unknown"
	JarUnreachable      ID = "jar-unreachable"
	HAStorageMissing    ID = "ha-storage-missing"
	StorageUnsearchable ID = "storage-unsearchable"
	OptionTypo          ID = "option-typo"
	OptionShadowed      ID = "option-shadowed"
	InlineSecret        ID = "inline-secret"
)

// adviser applies the advice rules to one spec.
type adviser struct {
	spec *settings.Resolved
	// templates are those of a cluster.
	templates []decodedTemplate
	// cannotStart is the severity of a finding that keeps the spec from starting.
	cannotStart Severity
}

// clusterAdvice judges what only a cluster has.
func (a adviser) clusterAdvice() Findings {
	return slices.Concat(a.sizeAdvice(), a.imageAdvice(), a.pullPolicyAdvice(), a.jarAdvice(),
		a.versionAdvice(), a.searchAdvice(), a.environmentSecrets())
}

// configurationAdvice judges what a session job has too.
func (a adviser) configurationAdvice() Findings {
	return slices.Concat(a.typoAdvice(), a.shadowAdvice(), a.autoscalerAdvice(), a.optionSecrets(), a.jobSecrets())
}

func (a adviser) versionAdvice() Findings {
	newest := flinkconf.NewestKnown()
	if a.spec.Version.Compare(newest) <= 0 {
		return nil
	}
	return Findings{{
		Rule: FlinkVersionUnknown, Severity: Warn, Path: "spec.flinkVersion",
		Reason: fmt.Sprintf("Flink %s is newer than this release of Holdfast knows, so it is run as if it were %s",
			a.spec.Version, newest),
		Advice: "Upgrade Holdfast, or try an upgrade and a failover on a job whose state you can spare",
	}}
}

// searchAdvice finds the stateful job whose state a look-up pod could not find.
func (a adviser) searchAdvice() Findings {
	dir := a.spec.Option(flinkconf.CheckpointDir)
	if !a.spec.Mode().Stateful() || !plan.Readable(dir) || plan.Searchable(a.spec, v1beta1.State{}) {
		return nil
	}
	return Findings{{
		Rule: StorageUnsearchable, Severity: Warn, Path: optionPath(a.spec, flinkconf.CheckpointSubdir),
		Reason: "checkpoints in no folder of their own cannot be told from those of another job, so the job's state " +
			"is not found if its HA data is lost, or from another Kubernetes cluster",
		Advice: "Remove this option",
	}}
}

func (a adviser) jarAdvice() Findings {
	job := a.spec.Spec.Job
	if job != nil && a.spec.Spec.DeploymentMode() == v1beta1.DeploymentModeStandalone {
		return a.standaloneJarAdvice()
	}
	if job == nil || job.JarURI == "" || a.spec.Spec.DeploymentMode() != v1beta1.DeploymentModeNative ||
		artifact.RunsPython(job) {
		return nil
	}
	f := Finding{
		Rule: JarUnreachable, Severity: a.cannotStart, Path: jarURIField, subject: job.JarURI,
		Advice: "Put the jar in the image, and name it like local:///opt/flink/usrlib/job.jar",
	}
	switch scheme, _, hasScheme := strings.Cut(job.JarURI, ":"); {
	case hasScheme && scheme == "local":
		return nil
	case a.spec.Version != flinkconf.Version{} && !a.spec.Version.AtLeast(1, 19):
		f.Reason = fmt.Sprintf("Flink %s runs an application only from a local:// jar; fetching one came with 1.19",
			a.spec.Version)
	case !hasScheme && !strings.HasPrefix(job.JarURI, "/"):
		f.Severity = Warn // The image may have it there.
		f.Reason = "a relative path is looked up in the JobManager's container, and nothing is uploaded"
	case scheme == "http" && !a.spec.Enabled(artifact.RawHTTP):
		f.Reason, f.Advice = noRawHTTP, allowRawHTTP
	default:
		return nil
	}
	return Findings{f}
}

const jarURIField = "spec.job.jarURI"
