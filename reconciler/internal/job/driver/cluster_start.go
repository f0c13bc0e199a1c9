package driver

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/render"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/runrecord"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/history"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// createCluster takes the next step in creating the recorded run's cluster. With keepGraphs, the cluster runs the
// jobs that are in its HA data.
func createCluster(j view.Job, keepGraphs bool) action.Result {
	if result, remains := removeCluster(j, j.Record.Run.ID); remains {
		return result
	}
	missing, err := missingObjects(j)
	if err != nil {
		return action.Report(cannotRender(err))
	}
	create := action.Create{Objects: missing}
	if !keepGraphs {
		create.RemoveGraphs = new(j.HAPlace(j.Record.Run))
	}
	return action.Do(create, v1beta1.ReasonStarting, "Creating the cluster")
}

func cannotRender(err error) outcome.Outcome {
	return outcome.Stallf(v1beta1.ReasonSpecRefused, "No cluster can be made from the spec: %v", err)
}

// missingObjects renders the recorded run, and leaves out the objects that exist.
func missingObjects(j view.Job) (render.Cluster, error) {
	objects, err := renderRun(j, j.Subject, j.Record.Run, FixedJobID(j), j.Record.Deployed.Generation)
	seen := j.Seen.Cluster
	exists := func(kind view.Kind, name string) bool {
		o, found := seen.Find(kind, name)
		return found && o.Ours
	}
	objects.ConfigMaps = slices.DeleteFunc(objects.ConfigMaps, func(cm *corev1.ConfigMap) bool {
		return exists(view.KindConfigMap, cm.Name)
	})
	objects.Services = slices.DeleteFunc(objects.Services, func(s *corev1.Service) bool {
		return exists(view.KindService, s.Name)
	})
	if seen.Deployment != nil {
		objects.Deployment = nil
	}
	if seen.TaskManagers != nil {
		objects.TaskManagers = nil
	}
	return objects, err
}

// renderRun renders a run of the owner's deployed spec.
func renderRun(
	j view.Job, owner view.Subject, run v1beta1.Run, job v1beta1.JobID, generation int64,
) (render.Cluster, error) {
	spec, record, recordFile := owner.Deployed, history.Record{}, ""
	if run.Plugin != "" {
		record, recordFile = runrecord.ForPlugin(j)
	}
	return render.Objects(render.Input{
		Owner: owner.Resource, Generation: generation,
		Spec: spec.Spec, Config: spec.Config, LogFiles: j.Settings.LogFiles,
		MergeArraysByName: spec.Job.MergeArraysByName, StartupProbe: spec.Job.StartupProbe,
		RunID: run.ID, JobID: string(job), RestorePath: restorePath(j.Record.State, run), Guarded: run.Guarded,
		Plugin: run.Plugin, Source: run.Source, Record: record, RecordFile: recordFile,
		HARoot: run.ZooKeeperRoot, SeveralJobs: run.MayRunSeveralJobs,
		WithoutChangelog: run.Changelog && run.Source == v1beta1.SourceRestorePoint && spec.IgnoresClaimMode(),
		PickedRestPort:   run.RestPort, HasHadoopConfigMap: j.Seen.Cluster.ClientFiles.Hadoop,
	})
}

// Draft renders a spec as a run that will never be, to see what it would take.
func (cluster) Draft(j view.Job, spec *settings.Resolved) (render.Cluster, error) {
	owner, job := view.Subject{Resource: j.Resource, Deployed: spec}, v1beta1.JobID(strings.Repeat("0", 32))
	return renderRun(j, owner, v1beta1.Run{ID: "draft"}, job, j.Resource.GetGeneration())
}

// restorePath returns the path that a JobManager of this run starts from if it has no HA data and no guard.
func restorePath(state v1beta1.State, run v1beta1.Run) string {
	if run.Source != v1beta1.SourceRestorePoint || state.Base == nil || state.Progress != v1beta1.ProgressPossible {
		return ""
	}
	return render.RestorePointer(state.Base.Path)
}

// NewJobID lets Flink choose the ids if main() may run several jobs and has no HA. With a fixed id, Flink allows
// only one job before 2.3, and from then on only those of one execution environment.
func (cluster) NewJobID(j view.Job, t view.Target) v1beta1.JobID {
	if j.Record.Run.MayRunSeveralJobs && t.To.HA() == flinkconf.HANone {
		return ""
	}
	return v1beta1.JobID(j.NewID)
}

// FixedJobID returns the id that the run's configuration gives to its first job, if it gives one.
func FixedJobID(j view.Job) v1beta1.JobID {
	switch run := j.Record.Run; {
	case !run.MayRunSeveralJobs:
		return j.Record.Job.JobID
	case j.Deployed.HA() != flinkconf.HANone:
		return v1beta1.JobID(run.ID) // Both were new at the start, and the record may have moved on to a later job.
	default:
		return ""
	}
}
