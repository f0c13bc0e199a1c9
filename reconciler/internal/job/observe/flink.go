package observe

import (
	"context"
	"net"
	"net/http"
	"strconv"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/render"
	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/rest"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

const defaultRestPort = 8081

// JobManager returns a client for the deployed cluster. There must be one.
func JobManager(s view.Subject, httpClient *http.Client) rest.Client {
	s = s.RunsOn()
	// A port that does not parse would have kept the spec from being deployed.
	port, _ := flinkconf.Get(s.Deployed.Config, flinkconf.RestPort, flinkconf.ParseInt, defaultRestPort)
	host := render.RestHost(s.Resource.GetNamespace(), s.Resource.GetName())
	return rest.Client{
		HTTP:    httpClient,
		Address: net.JoinHostPort(host, strconv.FormatInt(port, 10)),
		TLS:     flink.TLS{Mode: s.Deployed.RestTLS(), Cluster: client.ObjectKeyFromObject(s.Resource)},
		Timeout: s.Deployed.Scoped.FlinkClientTimeout,
	}
}

// ask questions the JobManager of the recorded run, if it is ready and is not on its way out.
func (o *Observer) ask(ctx context.Context, s view.Subject, cluster view.Cluster, checkpoints bool) *view.Report {
	if s.Deployed == nil || !cluster.Serves(s.Record) || !cluster.JobManagerReady() {
		return nil
	}
	return o.report(ctx, s, checkpoints)
}

func (o *Observer) report(ctx context.Context, s view.Subject, checkpoints bool) *view.Report {
	var report view.Report
	var err error
	o.Workers.Aside(ctx, func() { report, err = question(ctx, JobManager(s, o.HTTP), s, checkpoints) })
	if err != nil {
		return &view.Report{Err: err}
	}
	return &report
}

// question asks about the savepoint first. One that completes meanwhile then shows in the
// job's state and checkpoints, where the other order could miss it in both.
func question(ctx context.Context, jm rest.Client, s view.Subject, checkpoints bool) (report view.Report, err error) {
	id := s.Record.Job.JobID
	if trigger := s.Record.Operation.TriggerID; trigger != "" {
		if report.Trigger, err = jm.Savepoint(ctx, id, trigger); err != nil {
			return report, err
		}
	}
	if !s.Record.Run.Ran && traitsOf(s).OwnsCluster {
		if report.Build, err = jm.Build(ctx); err != nil {
			return report, err
		}
	}

	if err = findJob(ctx, &report, jm, s); err != nil || report.Job == nil || len(report.Jobs) == 0 {
		return report, err
	}
	readCheckpointing(ctx, &report, jm, s)
	report.Exceptions = readExceptions(ctx, jm, s, *report.Job)
	report.Parallelism = readParallelism(ctx, jm, s, *report.Job)
	err = detail(ctx, &report, jm, s, checkpoints)
	return report, err
}

// readCheckpointing asks once for each job, as soon as Flink has its graph. One that keeps failing may
// only ever be seen restarting.
func readCheckpointing(ctx context.Context, r *view.Report, jm rest.Client, s view.Subject) {
	job, known := r.Job, s.Record.Run.Checkpointing
	hasGraph := job.State == v1beta1.JobRunning || job.State == v1beta1.JobRestarting || job.LacksTasks
	if hasGraph && (known == nil || job.ID != s.Record.Job.JobID) {
		r.Checkpointing, _ = jm.Checkpointing(ctx, job.ID) // It is asked for again, and the rest of the report stands.
		known = r.Checkpointing
	}
	// A batch job runs its tasks stage by stage.
	if job.LacksTasks && known != nil && known.Batch && job.Tasks.Running+job.Tasks.Finished > 0 {
		job.State = v1beta1.JobRunning
	}
}

// detail asks what there is to know of the job in its present state.
func detail(ctx context.Context, r *view.Report, jm rest.Client, s view.Subject, checkpoints bool) (err error) {
	id, state := r.Job.ID, r.Job.State
	switch {
	case state == v1beta1.JobFailed && r.Failure == "":
		r.Failure, err = jm.Failure(ctx, id)
		r.GuardTripped = strings.Contains(r.Failure, flink.RefusalMark)
		r.Dropped = strings.Contains(r.Failure, flink.NotRecovered) || r.Job.Name == flink.DriverJob && s.Record.Run.Ran
		if r.GuardTripped || r.Dropped {
			r.Job = nil // The job never started under this JobManager, and so has not failed.
			return nil
		}
	case state == v1beta1.JobRunning && (!s.Record.Run.Ran || justAdopted(s)):
		r.Vertices, err = jm.Vertices(ctx, id)
	case !state.Terminal() && s.Deployed.Job.HealthCheck:
		// Without the metric the check is skipped, and the rest of the report stands.
		if count, known, _ := jm.Restarts(ctx, id); known {
			r.Restarts = &count
		}
	}
	if state == v1beta1.JobRestarting {
		r.Failure, _ = jm.LastException(ctx, id) // It only adds to a message, and the rest of the report stands.
	}
	// An ended job's last checkpoint has to be recorded while there is a JobManager to ask.
	if err == nil && (state.Terminal() || checkpoints && state != v1beta1.JobInitializing) {
		r.Checkpoints, err = jm.Checkpoints(ctx, id)
	}
	return err
}
