package sim

import (
	"context"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// container is the main container of a pod. Its sidecars are taken to do as it does.
type container struct {
	role

	// created and deleted are when the kubelet first saw the pod, and first saw it terminating.
	created, deleted time.Time
	// waiting is the reason that the container is not running, or empty while it runs.
	waiting  string
	started  time.Time
	restarts int32
	lastExit *corev1.ContainerStateTerminated

	// files are the mounted ConfigMaps as they were at the start, by directory and name.
	files map[string]map[string]string
	// At most one is set. A running JobManager container with neither is standing by.
	manager *model.JobManager
	worker  *model.TaskManager
	// booted is the last process to have got through its start, and pickedPort its REST port on the host's network.
	booted     *model.JobManager
	pickedPort int
}

const (
	containerCreating = "ContainerCreating"
	errImagePull      = "ErrImagePull"
	imagePullBackOff  = "ImagePullBackOff"
	crashLoopBackOff  = "CrashLoopBackOff"
)

var killed = model.Exit{Code: 137, Log: "Killed"}

// kubelet runs the pods of the one node, and reports their status.
type kubelet struct {
	client client.Client
	timing Timing
	// It only reads these, which are the simulator's.
	storage *model.Storage
	defects map[string]model.Defect
	jobs    map[client.ObjectKey]*Job

	containers   map[types.UID]*container
	registryDown bool
}

func (k *kubelet) runPods(ctx context.Context, v *view) error {
	var errs []error
	for _, pod := range v.pods {
		if err := k.runPod(ctx, v, pod); unlessRaced(err) != nil {
			errs = append(errs, fmt.Errorf("running pod %s: %w", client.ObjectKeyFromObject(pod), err))
		}
	}
	return errors.Join(errs...)
}

func (k *kubelet) runPod(ctx context.Context, v *view, pod *corev1.Pod) error {
	c := k.containers[pod.UID]
	if c.manager != nil && c.manager.Exit() != nil {
		c.exit(v.now, pod, *c.manager.Exit())
	}

	switch {
	case terminating(pod):
		if c.deleted.IsZero() {
			c.deleted = v.now
		}
		job := k.jobs[c.cluster]
		lingers := c.component != "" && job != nil && job.faults.PodsLinger
		if ended(pod) || v.now.Sub(c.deleted) >= k.timing.PodStop && !lingers {
			c.kill()
			return k.client.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
		}
	case ended(pod):
		c.kill()
		return nil
	case pod.Spec.RestartPolicy == corev1.RestartPolicyNever && c.component == "":
		return k.runOnce(ctx, v, pod, c)
	case c.waiting != "":
		k.start(v, pod, c)
	}
	return k.reportPod(ctx, pod, k.podStatus(v.now, pod, c))
}

func (k *kubelet) reportPod(ctx context.Context, pod *corev1.Pod, status corev1.PodStatus) error {
	if reflect.DeepEqual(&status, &pod.Status) || equality.Semantic.DeepEqual(&status, &pod.Status) {
		return nil
	}
	pod = pod.DeepCopy()
	pod.Status = status
	return k.client.Status().Update(ctx, pod)
}

// start starts a waiting container, unless it has to wait on.
func (k *kubelet) start(v *view, pod *corev1.Pod, c *container) {
	if v.now.Sub(c.created) < k.timing.PodStart {
		return
	}
	if c.lastExit != nil && v.now.Sub(c.started) < k.timing.Backoff {
		return
	}
	files, mounted := mountedFiles(v, pod)
	switch failure := k.pull(mainContainer(pod).Image, c.waiting); {
	case !mounted:
	case failure != "" && c.lastExit == nil: // For a restart, the node has the image.
		c.waiting = failure
	default:
		c.waiting, c.started, c.files = "", v.now, files
		if c.lastExit != nil {
			c.restarts++
		}
	}
}

// pull returns the reason that a container waits for its image, given the last one, or "".
func (k *kubelet) pull(image, waiting string) string {
	switch {
	case !k.registryDown && k.defects[image] != model.Unpullable:
		return ""
	case waiting == containerCreating:
		return errImagePull
	default:
		return imagePullBackOff
	}
}

// kill ends the process with its pod.
func (c *container) kill() {
	if c.manager != nil {
		c.manager.Kill(killed)
	}
	c.waiting, c.manager, c.worker = "Killed", nil, nil
}

func terminated(exit model.Exit, started, now time.Time) *corev1.ContainerStateTerminated {
	end := &corev1.ContainerStateTerminated{
		ExitCode: exit.Code, Reason: "Error", StartedAt: stamp(started), FinishedAt: stamp(now),
	}
	if exit.Code == 0 {
		end.Reason = "Completed"
	}
	return end
}

// exit notes the end of the process. From then on, started is when the back-off began.
func (c *container) exit(now time.Time, pod *corev1.Pod, exit model.Exit) {
	c.lastExit = terminated(exit, c.started, now)
	if exit.Code != 0 && mainContainer(pod).TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError {
		c.lastExit.Message = exit.Log
	}
	c.waiting, c.started, c.manager = crashLoopBackOff, now, nil
}

func mainContainer(pod *corev1.Pod) *corev1.Container {
	i := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == api.MainContainer })
	return &pod.Spec.Containers[max(i, 0)]
}

// mountedFiles returns what the main container sees of its ConfigMaps, and whether all exist.
func mountedFiles(v *view, pod *corev1.Pod) (map[string]map[string]string, bool) {
	volumes := map[string]map[string]string{}
	for _, volume := range pod.Spec.Volumes {
		source := volume.ConfigMap
		if source == nil {
			continue
		}
		cm := v.configMaps[client.ObjectKey{Namespace: pod.Namespace, Name: source.Name}]
		if cm == nil {
			if ptr.Deref(source.Optional, false) {
				continue
			}
			return nil, false
		}
		volumes[volume.Name] = cm.Data
		if len(source.Items) > 0 {
			volumes[volume.Name] = map[string]string{}
		}
		for _, item := range source.Items {
			content, ok := cm.Data[item.Key]
			if binary, isBinary := cm.BinaryData[item.Key]; isBinary {
				content, ok = string(binary), true
			}
			if !ok {
				return nil, false
			}
			volumes[volume.Name][item.Path] = content
		}
	}
	files := map[string]map[string]string{}
	for _, mount := range mainContainer(pod).VolumeMounts {
		files[path.Clean(mount.MountPath)] = volumes[mount.Name]
	}
	return files, true
}
