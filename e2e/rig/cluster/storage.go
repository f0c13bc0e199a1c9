package cluster

import (
	"context"
	"fmt"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/e2e/rig"
)

// Jobs keep their state and journals in a folder of one node, with a subfolder for each namespace.
// An idle pod mounts the whole folder, and the rig reaches the files by running commands in it.
// That pod also sees the node's processes, so that it can kill the reconciler.
const (
	storageRoot = "/mnt/holdfast-e2e"
	storagePod  = "storage"
)

// Storage reaches the jobs' files through that pod.
type Storage struct{ kubectl rig.Kubectl }

// Storage returns the files of the cluster's jobs.
func (r *Rig) Storage() Storage { return Storage{r.Kubectl()} }

// Output implements [rig.Rig].
func (r *Rig) Output(ctx context.Context, job client.ObjectKey) (rig.Output, error) {
	return r.Storage().Output(ctx, job)
}

// startStorage starts the storage pod, unless an earlier run left one, and returns its node.
func (r *Rig) startStorage(ctx context.Context) (string, error) {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: storagePod},
		Spec: corev1.PodSpec{
			HostPID:                       true,
			AutomountServiceAccountToken:  new(false),
			TerminationGracePeriodSeconds: new(int64(0)),
			Containers: []corev1.Container{{
				Name:            "shell",
				Image:           "localhost/holdfast-shell:e2e",
				ImagePullPolicy: corev1.PullNever,
				Command:         []string{"sleep", "infinity"},
				SecurityContext: &corev1.SecurityContext{RunAsUser: new(int64(0))},
				VolumeMounts:    []corev1.VolumeMount{{Name: "storage", MountPath: storageRoot}},
			}},
			Volumes: []corev1.Volume{{Name: "storage", VolumeSource: corev1.VolumeSource{
				HostPath: &corev1.HostPathVolumeSource{Path: storageRoot, Type: new(corev1.HostPathDirectoryOrCreate)},
			}}},
		},
	}
	if err := r.client.Create(ctx,
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: home}}); client.IgnoreAlreadyExists(err) != nil {
		return "", fmt.Errorf("creating namespace %s: %w", home, err)
	}
	// A new namespace takes no pod until it has its default account.
	if err := eventually(ctx, func(ctx context.Context) error {
		return client.IgnoreAlreadyExists(r.client.Create(ctx, pod))
	}); err != nil {
		return "", fmt.Errorf("creating the storage pod: %w", err)
	}
	err := eventually(ctx, func(ctx context.Context) error {
		if err := r.client.Get(ctx, client.ObjectKeyFromObject(pod), pod); err != nil {
			return err
		}
		if pod.Status.Phase != corev1.PodRunning {
			return fmt.Errorf("the storage pod is %s: %v", pod.Status.Phase, pod.Status.ContainerStatuses)
		}
		return nil
	})
	return pod.Spec.NodeName, err
}

// reset gives a namespace an empty folder that Flink's user can write to.
func (s Storage) reset(ctx context.Context, namespace string) error {
	_, err := s.run(ctx, `rm -rf "$1" && mkdir -m 777 "$1"`, namespace)
	return err
}

// Output returns what the job has written to its journal.
func (s Storage) Output(ctx context.Context, job client.ObjectKey) (rig.Output, error) {
	journal, err := s.run(ctx, `[ ! -e "$1" ] || cat "$1"`, path.Join(job.Namespace, journalFile(job.Name)))
	if err != nil {
		return nil, err
	}
	return parseJournal(journal)
}

// AwaitAttempt returns the output once there have been more attempts than earlier. It waits on the
// node, where polling Output would take processor time from the Flink that is starting.
func (s Storage) AwaitAttempt(ctx context.Context, job client.ObjectKey, earlier int) (rig.Output, error) {
	script := fmt.Sprintf(
		`for i in $(seq %.0f); do [ -e "$1" ] && [ "$(grep -c started "$1")" -gt %d ] && exit; sleep 1; done; exit 1`,
		waitLimit.Seconds(), earlier)
	if _, err := s.run(ctx, script, path.Join(job.Namespace, journalFile(job.Name))); err != nil {
		return nil, fmt.Errorf("waiting for attempt %d of %s: %w", earlier+1, job, err)
	}
	var output rig.Output
	err := eventually(ctx, func(ctx context.Context) (err error) {
		if output, err = s.Output(ctx, job); err == nil && len(output) <= earlier {
			return fmt.Errorf("attempt %d of %s has counted nothing", earlier+1, job)
		}
		return err
	})
	return output, err
}

// Savepoints returns the names of what is in the job's savepoint folder.
func (s Storage) Savepoints(ctx context.Context, job client.ObjectKey) ([]string, error) {
	names, err := s.run(ctx, `[ ! -e "$1" ] || ls "$1"`, path.Join(job.Namespace, job.Name, "savepoints"))
	return strings.Fields(names), err
}

// ReadFolder returns the text of the files in a folder under a namespace's /data. It leaves out
// hidden files, which is what a file sink has not committed yet.
func (s Storage) ReadFolder(ctx context.Context, namespace, folder string) (string, error) {
	return s.run(ctx, `set -- "$1"/*; [ ! -e "$1" ] || cat "$@"`, path.Join(namespace, folder))
}

// SetReachable lets Flink's user into the job's folders, or keeps it out.
func (s Storage) SetReachable(ctx context.Context, job client.ObjectKey, reachable bool) error {
	script := `chmod 0 "$1"`
	if reachable {
		script = `chmod 777 "$1"`
	}
	_, err := s.run(ctx, script, path.Join(job.Namespace, job.Name))
	return err
}

// HoldSnapshots keeps the job's checkpoints and savepoints from completing until ReleaseSnapshots.
func (s Storage) HoldSnapshots(ctx context.Context, job client.ObjectKey) error {
	_, err := s.run(ctx, `touch "$1.hold"`, path.Join(job.Namespace, journalFile(job.Name)))
	return err
}

// ReleaseSnapshots undoes HoldSnapshots.
func (s Storage) ReleaseSnapshots(ctx context.Context, job client.ObjectKey) error {
	_, err := s.run(ctx, `rm -f "$1.hold"`, path.Join(job.Namespace, journalFile(job.Name)))
	return err
}

// SetLoad has the job sleep over each record that it counts, so that they keep a share of one task's time busy.
func (s Storage) SetLoad(ctx context.Context, job client.ObjectKey, share float64) error {
	const millisBetweenRecords = 200
	script := fmt.Sprintf(`echo %.0f >"$1.next" && mv "$1.next" "$1.load"`, share*millisBetweenRecords)
	_, err := s.run(ctx, script, path.Join(job.Namespace, journalFile(job.Name)))
	return err
}

// BreakRecords has the job throw a NumberFormatException on every record, until SetLoad is called.
func (s Storage) BreakRecords(ctx context.Context, job client.ObjectKey) error {
	_, err := s.run(ctx, `echo broken >"$1.load"`, path.Join(job.Namespace, journalFile(job.Name)))
	return err
}

// run runs a shell script in the storage pod, with the full path of file as $1.
func (s Storage) run(ctx context.Context, script, file string) (string, error) {
	return s.onNode(ctx, script, path.Join(storageRoot, file))
}

func (s Storage) onNode(ctx context.Context, script, argument string) (string, error) {
	return s.kubectl.Run(ctx, nil, "exec", "--namespace", home, storagePod, "--", "sh", "-c", script, "sh", argument)
}
