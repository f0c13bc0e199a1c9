package render

import (
	"crypto/sha256"
	_ "embed" // for the jar
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/podtemplate"
)

// PluginJar is built from reconciler/plugin by "make plugin".
//
//go:embed plugin.jar
var PluginJar []byte

const (
	pluginsVariable = "FLINK_PLUGINS_DIR"
	// pluginPath is the restore path that has Flink ask the plugin where to start.
	pluginPath = "holdfast:///start"
)

// The options that the plugin reads.
const (
	pluginPrefix      flinkconf.Key = "holdfast.start."
	pluginFrom                      = pluginPrefix + "from"
	pluginRecord                    = pluginPrefix + "record"
	pluginContent                   = pluginPrefix + "content"
	pluginCheckpoints               = pluginPrefix + "checkpoints"
)

// configurePlugin tells the plugin where the run starts, and what to record of it.
func (c configurer) configurePlugin() {
	maps.DeleteFunc(c.config, func(key flinkconf.Key, _ string) bool { return key.HasPrefix(pluginPrefix) })
	if c.in.Plugin == "" {
		return
	}
	if c.override(pluginFrom, c.in.RestorePath); c.in.Source == v1beta1.SourceEmpty {
		c.config[pluginFrom] = "empty"
	}
	c.config[pluginContent] = base64.URLEncoding.EncodeToString(c.in.Record.Encode())
	c.config[pluginCheckpoints] = strings.TrimRight(c.text(flinkconf.CheckpointDir), "/") + "/" + c.in.JobID
	if c.in.Plugin == v1beta1.PluginGuarding {
		c.config[pluginRecord] = c.in.RecordFile
	}
}

// mountPlugin gives the JobManager the jar, which is in the ConfigMap of its configuration.
func (b podBuilder) mountPlugin(m mounter) {
	if b.in.Plugin != "" {
		m.mount(corev1.VolumeMount{Name: pluginVolume, MountPath: pluginDir(m.main), ReadOnly: true},
			fromConfigMap(ConfigMapName(b.name), corev1.KeyToPath{Key: lookup.PluginJar, Path: lookup.PluginJar}))
	}
}

func pluginDir(main *corev1.Container) string {
	plugins := "/opt/flink/plugins"
	for _, variable := range main.Env {
		if variable.Name == pluginsVariable && path.IsAbs(variable.Value) {
			plugins = variable.Value
		}
	}
	return path.Join(plugins, "holdfast")
}

// PluginObstacle returns why the plugin cannot be mounted in a cluster that was rendered without it, or "".
// Its folder could not be made in a read-only volume. In a shared one it would be empty to the TaskManagers, and
// Flink does not start with an empty plugin folder.
func (c Cluster) PluginObstacle() string {
	pod := c.Deployment.Spec.Template.Spec.DeepCopy()
	mount, volume, found := podtemplate.Mount(pod, pluginDir(mainContainer(pod)))
	if !found || volume.EmptyDir != nil && !mount.ReadOnly {
		return ""
	}
	return fmt.Sprintf("its plugin folder is on the volume %q, which is not a writable emptyDir", volume.Name)
}

// PluginSubject is a digest of what decides whether the plugin loads.
func (c Cluster) PluginSubject() string {
	main := mainContainer(c.Deployment.Spec.Template.Spec.DeepCopy())
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(main.Image+"\n"+pluginDir(main))))
}
