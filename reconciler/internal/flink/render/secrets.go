package render

import (
	_ "embed" // for the start script
	"path"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

// The kubelet mounts each value that an option refers to, in a file of the option's name. The start
// script adds them to a copy of the configuration in memory. A native JobManager compares its
// options with that copy, so it passes none of them to the TaskManagers, which make their own.

//go:embed start.sh
var startScript string

const (
	startScriptFile = "holdfast-start.sh"
	// startDir has the folders that start.sh knows: secrets, which is [lookup.SecretsDir], and conf.
	startDir        = "/opt/holdfast"
	startScriptPath = startDir + "/bin/" + startScriptFile
	// entryVariable has the image's entry script, in a pod that begins with the start script.
	entryVariable = "HOLDFAST_ENTRY"
)

// checkSecretRefs reports the references that cannot be, and drops them, so that nothing reads one for a value.
func (c configurer) checkSecretRefs() {
	for key, value := range sorted(c.config) {
		if err := flinkconf.CheckSecretRef(key, value); err != nil {
			c.failf("%s: %w", key, err)
			delete(c.config, key)
		}
	}
}

func (d *draft) hasSecretRefs() bool { return len(d.config.SecretRefs()) > 0 }

// deliverSecrets returns a role's template, which may be nil, with what the start script needs.
func (b podBuilder) deliverSecrets(pod *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	refs := b.config.SecretRefs()
	if len(refs) == 0 {
		return pod
	}
	if pod == nil {
		pod = &corev1.PodTemplateSpec{}
	}
	m := mounter{&pod.Spec, mainContainer(&pod.Spec)}

	values := &corev1.ProjectedVolumeSource{}
	for key, ref := range sorted(refs) {
		source := &corev1.SecretProjection{Items: []corev1.KeyToPath{{Key: ref.Key, Path: string(key.In(b.version))}}}
		source.Name = ref.Name
		values.Sources = append(values.Sources, corev1.VolumeProjection{Secret: source})
	}
	m.mount(corev1.VolumeMount{Name: "holdfast-secrets", MountPath: lookup.SecretsDir, ReadOnly: true},
		corev1.VolumeSource{Projected: values})
	m.mount(corev1.VolumeMount{Name: "holdfast-conf", MountPath: path.Join(startDir, "conf")}, corev1.VolumeSource{
		EmptyDir: &corev1.EmptyDirVolumeSource{
			Medium: corev1.StorageMediumMemory, SizeLimit: new(resource.MustParse("16Mi")),
		},
	})
	m.mount(corev1.VolumeMount{Name: "holdfast-start", MountPath: path.Dir(startScriptPath)},
		fromConfigMap(ConfigMapName(b.name),
			corev1.KeyToPath{Key: startScriptFile, Path: startScriptFile, Mode: new(int32(0o555))}))
	m.main.Env = append(m.main.Env,
		corev1.EnvVar{Name: "HOLDFAST_DIR", Value: startDir},
		corev1.EnvVar{Name: "HOLDFAST_CONF_DIR", Value: b.confDir()},
		corev1.EnvVar{Name: entryVariable, Value: b.entryPath()},
	)
	return pod
}

// configurationLogger logs each option as Flink starts, and masks only those whose names look secret.
const configurationLogger = "org.apache.flink.configuration.GlobalConfiguration"

// loggerList is Log4j's old way to declare loggers. Where it is used, others are ignored.
var loggerList = regexp.MustCompile(`(?m)^[ \t]*loggers[ \t]*[=:]`)

// silenceConfiguration keeps Flink from logging its options.
func silenceConfiguration(files map[string]string) {
	if text, ok := files[log4jFile]; ok {
		files[log4jFile] = loggerList.ReplaceAllString(text, "$0 holdfast,") +
			"\n\nlogger.holdfast.name = " + configurationLogger + "\nlogger.holdfast.level = ERROR\n"
	}
	if end := strings.LastIndex(files[logbackFile], "</configuration"); end >= 0 {
		text := files[logbackFile]
		files[logbackFile] = text[:end] + `  <logger name="` + configurationLogger + `" level="ERROR"/>` + "\n" +
			text[end:]
	}
}
