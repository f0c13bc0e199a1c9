package observe

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// Flink logs a few dozen lines while it shuts down, after a trace of about a hundred.
const logLines, logBytes = 500, 1 << 20

// LastLog returns the end of the log of a pod's last Flink process.
type LastLog func(ctx context.Context, pod client.ObjectKey) (string, error)

// LastLogFrom reads logs through the API server.
func LastLogFrom(pods corev1client.PodsGetter) LastLog {
	return func(ctx context.Context, pod client.ObjectKey) (string, error) {
		text, err := pods.Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{
			Container: v1beta1.MainContainer, Previous: true, TailLines: new(int64(logLines)),
			LimitBytes: new(int64(logBytes)),
		}).DoRaw(ctx)
		return string(text), err
	}
}

// explainCrashes adds the root exception to the crashes of a start that has failed. A JobManager
// that cannot restore exits without telling it over REST, and too late for the termination message.
// So does one from before Flink 2.3 that may run several jobs, whenever its main() throws.
func (o *Observer) explainCrashes(ctx context.Context, s view.Subject, pods []view.Pod) {
	if o.LastLog == nil {
		return
	}
	pluginMayRefuse := s.Record.Run.Plugin != "" && !s.Record.Run.Guarded
	for i := range pods {
		pod := &pods[i]
		explained := s.Record.Run.Ran && !pluginMayRefuse || strings.Contains(pod.Crash.Detail, causeFollows)
		mainMayHaveFailed := s.MainMayHaveFailed(*pod)
		crashed := pod.JobManager && pod.Ours && !pod.Terminating && pod.Crash.Crashed()
		if !crashed || explained && !mainMayHaveFailed && !pluginMayRefuse {
			continue
		}
		text, err := o.lastLog(ctx, s, pod.Name)
		if err != nil {
			log.FromContext(ctx).V(1).Info("The log of a JobManager that crashed cannot be read", "pod", pod.Name,
				"cause", err.Error())
			continue
		}
		cause := flink.FatalCause(text)
		pod.FailedToStart = pluginMayRefuse && strings.Contains(text, "JobInitializationException")
		if mainMayHaveFailed && flink.MainFailed(text) && !strings.Contains(cause, flink.RefusalMark) {
			pod.MainFailure = cause
		}
		if cause != "" && !explained {
			reported := pod.Fault == pod.Crash
			if pod.Crash.Detail += causeFollows + cause; reported {
				pod.Fault = pod.Crash
			}
		}
	}
}

// lastLog does not let a node that is silent hold up the pass.
func (o *Observer) lastLog(ctx context.Context, s view.Subject, pod string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, s.Deployed.Scoped.FlinkClientTimeout)
	defer cancel()
	return o.LastLog(ctx, client.ObjectKey{Namespace: s.Resource.GetNamespace(), Name: pod})
}
