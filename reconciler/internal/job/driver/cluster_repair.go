package driver

import (
	"fmt"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/render"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

func (c cluster) Repair(j view.Job) (action.Action, []outcome.Event) {
	if !c.Serves(j) {
		return nil, nil
	}
	seen, run := j.Seen.Cluster, j.Record.Run
	config, hasConfig := seen.Find(view.KindConfigMap, render.ConfigMapName(j.Resource.GetName()))
	opened := config.StartsOnce && run.Plugin != v1beta1.PluginGuarding
	if hasConfig && config.Ours && (config.Guarded != run.Guarded || opened) {
		return action.SetGuard{
			Guarded: run.Guarded, RestorePath: restorePath(j.Record.State, run), JobManagers: RunningJobManagers(seen),
		}, nil
	}
	if j.Deleted() {
		return nil, nil
	}
	if complete(j) {
		return scaleTaskManagers(j)
	}
	// An error means that a changed default has broken the spec. The job is better left as it is.
	missing, err := missingObjects(j)
	if err == nil && (len(missing.ConfigMaps)+len(missing.Services) > 0 || missing.TaskManagers != nil) {
		return action.Create{Objects: missing}, nil
	}
	return nil, nil
}

// RunningJobManagers returns the cluster's own JobManager pods that are not terminating.
func RunningJobManagers(seen view.Cluster) (pods []view.Object) {
	for _, pod := range seen.Pods {
		if pod.JobManager && pod.Ours && !pod.Terminating {
			pods = append(pods, pod.Object)
		}
	}
	return pods
}

// complete reports whether the cluster has its Services and ConfigMaps, without rendering them.
func complete(j view.Job) bool {
	has := func(kind view.Kind, name func(string) string) bool {
		_, found := j.Seen.Cluster.Find(kind, name(j.Resource.GetName()))
		return found
	}
	if !has(view.KindConfigMap, render.ConfigMapName) || !has(view.KindService, render.RestServiceName) {
		return false
	}
	spec, hasInternalService := j.Deployed.Spec, has(view.KindService, render.InternalServiceName)
	if spec.DeploymentMode() == v1beta1.DeploymentModeStandalone {
		return hasInternalService && j.Seen.Cluster.TaskManagers != nil
	}
	templated := !spec.PodTemplate.IsZero() || spec.TaskManager != nil && !spec.TaskManager.PodTemplate.IsZero()
	needsTemplate := templated || len(j.Deployed.Config.SecretRefs()) > 0
	if needsTemplate && !has(view.KindConfigMap, render.PodTemplateName) {
		return false
	}
	return j.Deployed.HA() != flinkconf.HANone || hasInternalService
}

// scaleTaskManagers gives a standalone cluster the TaskManagers that its spec calls for. It goes by what
// Holdfast last asked for, so as not to fight an autoscaler that is aimed straight at their Deployment.
func scaleTaskManagers(j view.Job) (action.Action, []outcome.Event) {
	d := j.Seen.Cluster.TaskManagers
	if d == nil || !d.Ours || d.Terminating {
		return nil, nil
	}
	size, err := render.Footprint(render.Input{Owner: j.Resource, Spec: j.Deployed.Spec, Config: j.Deployed.Config})
	if err != nil || size.TaskManagers == d.Given {
		return nil, nil
	}
	message := fmt.Sprintf("Scaled the TaskManagers from %d to %d", d.Replicas, size.TaskManagers)
	return action.Scale{Deployment: d.Object, Replicas: size.TaskManagers}, onceDone(outcome.EventScaling, message)
}
