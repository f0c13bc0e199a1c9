package model_test

import (
	"strings"

	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

const (
	cannotRestore = "counter:cannot-restore"

	checkpointInterval  = "execution.checkpointing.interval"
	checkpointDir       = "execution.checkpointing.dir"
	savepointDir        = "execution.checkpointing.savepoint-dir"
	rollback            = "kubernetes.operator.deployment.rollback.enabled"
	savepointOnDeletion = "kubernetes.operator.job.savepoint-on-deletion"
	stateBackend        = "state.backend.type"
	gracePeriod         = "kubernetes.operator.holdfast.grace-period"
	// clusterOption takes a restart of the cluster, and means nothing to the simulator.
	clusterOption = "env.java.opts.all"
	plugin        = "kubernetes.operator.holdfast.plugin.enabled"
	restartFailed = "kubernetes.operator.job.restart.failed"
)

var defects = map[string]model.Defect{
	"counter:missing": model.Unpullable, "counter:fails-in-main": model.FailsInMain,
	cannotRestore: model.CannotRestore, "counter:keeps-restarting": model.KeepsRestarting,
}

// counter returns a job in savepoint mode with HA. Its time limits are short, so that they are met with.
func counter() *api.FlinkDeployment {
	return Counter(
		Option(checkpointInterval, "4s"),
		Option("execution.checkpointing.timeout", "10s"),
		Option(gracePeriod, "40s"),
		Option("kubernetes.operator.deployment.readiness.timeout", "30s"),
	)
}

// withChangelog turns it on in the job's code. In standalone mode, Flink could then restore it from no path.
func withChangelog(fd *api.FlinkDeployment) {
	if fd.Spec.Mode == api.DeploymentModeStandalone {
		Option("state.changelog.enabled", "true")(fd)
	} else {
		Args("--set", "state.changelog.enabled=true")(fd)
	}
}

func parallelism(n int64) Edit { return func(fd *api.FlinkDeployment) { fd.Spec.Job.Parallelism = &n } }

func standalone(fd *api.FlinkDeployment) { fd.Spec.Mode = api.DeploymentModeStandalone }

// reactive has the job follow the number of its TaskManagers.
func reactive(replicas int64) Edit {
	return func(fd *api.FlinkDeployment) {
		Option("scheduler-mode", "reactive")(fd)
		fd.Spec.TaskManager.Replicas = &replicas
	}
}

func redeploy(path string) Edit {
	return func(fd *api.FlinkDeployment) {
		fd.Spec.Job.InitialSavepointPath, fd.Spec.Job.SavepointRedeployNonce = path,
			NextNonce(fd.Spec.Job.SavepointRedeployNonce)
	}
}

// withHA turns on the kind of HA that the job began with.
func withHA(fd *api.FlinkDeployment) {
	kind := "kubernetes"
	if strings.Contains(string(fd.Spec.FlinkConfiguration.JSON()), "zookeeper.quorum") {
		kind = "zookeeper"
	}
	Option("high-availability.type", kind)(fd)
}
func noHA(fd *api.FlinkDeployment) { Option("high-availability.type", "")(fd) }
