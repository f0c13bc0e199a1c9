package render

import (
	_ "embed" // for the jar
	"encoding/base64"
	"maps"
	"path"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

// pluginJar is built from reconciler/plugin by "make plugin".
//
//go:embed plugin.jar
var pluginJar []byte

const (
	pluginFile = "holdfast.jar"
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
	c.config[pluginContent] = base64.URLEncoding.EncodeToString(c.in.Record.Stored().Encode())
	c.config[pluginCheckpoints] = c.in.Record.CheckpointFolder()
	if c.in.Plugin == v1beta1.PluginGuarding {
		c.config[pluginRecord] = c.in.Record.Path()
	}
}

// mountPlugin gives the JobManager the jar, which is in the ConfigMap of its configuration.
func (b podBuilder) mountPlugin(m mounter) {
	if b.in.Plugin == "" {
		return
	}
	plugins := "/opt/flink/plugins"
	for _, variable := range m.main.Env {
		if variable.Name == "FLINK_PLUGINS_DIR" && path.IsAbs(variable.Value) {
			plugins = variable.Value
		}
	}
	m.mount(corev1.VolumeMount{Name: "holdfast-plugin", MountPath: path.Join(plugins, "holdfast"), ReadOnly: true},
		fromConfigMap(ConfigMapName(b.name), corev1.KeyToPath{Key: pluginFile, Path: pluginFile}))
}
