package render

import (
	_ "embed" // for the built-in log files

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

// Where a JobManager looks for its TaskManagers' template. Flink has no option for it.
const (
	podTemplateDir  = "/opt/flink/pod-template"
	podTemplateFile = "taskmanager-pod-template.yaml"
)

const (
	log4jFile   = "log4j-console.properties"
	logbackFile = "logback-console.xml"
)

var (
	//go:embed logging/log4j-console.properties
	defaultLog4j string
	//go:embed logging/logback-console.xml
	defaultLogback string
)

// configMaps returns the configuration, and then the TaskManagers' template if they have one.
func (r renderer) configMaps(taskManagerPod *corev1.PodTemplateSpec) []*corev1.ConfigMap {
	files := r.logFiles()
	if r.hasSecretRefs() {
		silenceConfiguration(files)
		files[startScriptFile] = startScript
	}
	dialect, text, err := flinkconf.File(r.version, r.shipped())
	r.note(err)
	files[dialect.FileName()] = string(text)
	configMaps := []*corev1.ConfigMap{r.configMap(ConfigMapName(r.name), files)}
	if r.in.Plugin != "" {
		configMaps[0].BinaryData = map[string][]byte{lookup.PluginJar: PluginJar}
	}
	if taskManagerPod == nil {
		return configMaps
	}

	text, err = yaml.Marshal(struct {
		metav1.TypeMeta         `json:",inline"`
		*corev1.PodTemplateSpec `json:",inline"`
	}{metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, taskManagerPod})
	if err != nil {
		r.failf("%s.podTemplate: %w", taskManager.field, err)
	}
	return append(configMaps, r.configMap(PodTemplateName(r.name), map[string]string{podTemplateFile: string(text)}))
}

func (r renderer) configMap(name string, files map[string]string) *corev1.ConfigMap {
	size := 0
	for _, text := range files {
		size += len(text)
	}
	if size > corev1.MaxSecretSize { // the limit of ConfigMaps too
		r.failf(
			"ConfigMap %s would hold %d bytes, and Kubernetes allows %d: move large values into the image or a volume",
			name, size, corev1.MaxSecretSize)
	}
	return &corev1.ConfigMap{ObjectMeta: r.objectMeta(name, nil, nil), Data: files}
}

// logFiles returns the spec's log files if it has any, else the operator's over the built-in ones.
// Flink hands no others on to the TaskManagers.
func (r renderer) logFiles() map[string]string {
	builtIn := map[string]string{log4jFile: defaultLog4j, logbackFile: defaultLogback}
	chosen := r.in.Spec.LogConfiguration
	if len(chosen) == 0 {
		chosen = union(builtIn, r.in.LogFiles)
	}
	files := map[string]string{}
	for name := range builtIn {
		if text, ok := chosen[name]; ok {
			files[name] = text
		}
	}
	return files
}
