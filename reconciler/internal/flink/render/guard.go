package render

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

// GuardPath is the restore path of a guarded job. Flink ignores it while it has HA data to recover from.
// Without, it fails and quotes the path, where it would have gone back to older state or none.
// Nothing can ever be stored there, since /dev/null is not a folder.
const GuardPath = "file:///dev/null/" + flink.RefusalMark + "/this-job-has-newer-state-and-must-not-start-without-it"

// SetRestorePath changes where the next JobManager to start restores from: path, or nothing if that is empty,
// or [GuardPath] if guarded. Without the guard, the plugin lets a stored job graph through too.
// Every other option keeps its value. On an error cm is unchanged.
func SetRestorePath(cm *corev1.ConfigMap, path string, guarded bool) error {
	if guarded {
		return setStart(cm, GuardPath, "true")
	}
	if err := setStart(cm, path, ""); err != nil {
		return err
	}
	return setOption(cm, pluginRecord, "")
}

// setStart sets the restore path, and the annotation that says what guards it.
func setStart(cm *corev1.ConfigMap, path, guard string) error {
	if err := setOption(cm, flinkconf.RestorePath, path); err != nil {
		return err
	}
	if _, byArgument := cm.Data[restorePathFile]; byArgument {
		cm.Data[restorePathFile] = path
	}
	if delete(cm.Annotations, v1beta1.AnnotationGuarded); guard != "" {
		metav1.SetMetaDataAnnotation(&cm.ObjectMeta, v1beta1.AnnotationGuarded, guard)
	}
	return nil
}

// SetJobID fixes the id that the next JobManager to start gives its job.
func SetJobID(cm *corev1.ConfigMap, id v1beta1.JobID) error {
	return setOption(cm, flinkconf.JobID, string(id))
}

// setOption changes one option in a cluster's file, or removes it if value is empty. On an error cm is unchanged.
func setOption(cm *corev1.ConfigMap, key flinkconf.Key, value string) error {
	dialect, config, err := flinkconf.Load(cm.Data)
	if err != nil {
		return fmt.Errorf("reading ConfigMap %s: %w", cm.Name, err)
	}
	maps.DeleteFunc(config, func(written flinkconf.Key, _ string) bool { return written.Canonical() == key })
	if value != "" {
		// A file that names no version gets the oldest spelling, which every version reads.
		version, _ := flinkconf.ParseVersion(config[flinkconf.FlinkVersion])
		config[key.In(version)] = value
	}
	text, err := dialect.Encode(config)
	if err != nil {
		return fmt.Errorf("writing ConfigMap %s: %w", cm.Name, err)
	}
	cm.Data[dialect.FileName()] = string(text)
	return nil
}
