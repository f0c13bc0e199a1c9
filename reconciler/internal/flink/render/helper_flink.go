package render

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

const (
	installContainer = "holdfast-install"
	pluginVolume     = "holdfast-plugin"
	flinkMemory      = "512Mi"
)

// storagePrefixes begin the options that Flink's file systems and its login to Kerberos read. The others stay out
// of the pod, since they may hold any secret.
var storagePrefixes = []string{
	"s3", "s3a", "presto", "fs", "gs", "azure", "flink.hadoop", "hadoop", "dfs", "env.java", "env.hadoop", "env.yarn",
	"classloader", "plugin", "security.kerberos", "security.module", "security.context", "security.delegation",
}

var ofOtherProcesses = regexp.MustCompile(`^env\.java\..*\.(taskmanager|client|historyserver|sql-gateway)$`)

// FlinkLookupPod is [Cluster.LookupPod] in the JobManager's image and with its init containers, so that the query
// is answered through that Flink's file systems. secretRefs are the options that refer to Secrets.
func (c Cluster) FlinkLookupPod(h Helper, image string, query lookup.Query, secretRefs flinkconf.Config) *corev1.Pod {
	config, prefixes := c.options(), slices.Clone(storagePrefixes)
	for _, location := range query.Locations() {
		scheme, _, _ := strings.Cut(location, ":")
		prefixes = append(prefixes, scheme)
	}
	version, _ := flinkconf.ParseVersion(config[flinkconf.FlinkVersion]) // The spec rules report it.
	for key, ref := range secretRefs {
		config[key.In(version)] = ref
	}
	query.Options = map[string]string{}
	for key, value := range config {
		wanted := slices.ContainsFunc(prefixes, func(p string) bool { return key.HasPrefix(flinkconf.Key(p + ".")) })
		if wanted && !ofOtherProcesses.MatchString(string(key)) {
			query.Options[string(key)] = value
		}
	}
	query.Flink = &lookup.Flink{Version: v1beta1.FlinkVersion(config[flinkconf.FlinkVersion])}

	pod := c.lookupPod(h, query, flinkMemory)
	for _, init := range c.Deployment.Spec.Template.Spec.DeepCopy().InitContainers {
		init.VolumeMounts = c.keepMounts(pod, init.VolumeMounts)
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, init)
	}
	c.runInFlink(pod, &pod.Spec.Containers[0], image)
	carryProfiles(pod)
	return pod
}

// PluginTestPod is [Cluster.PullPod], and also says as a look-up pod would whether the plugin loads in the
// JobManager's image. It gets no credentials. image is the reconciler's own.
func (c Cluster) PluginTestPod(h Helper, images []Image, image string) *corev1.Pod {
	main := mainContainer(c.Deployment.Spec.Template.Spec.DeepCopy())
	query := lookup.Query{
		Flink: &lookup.Flink{Version: v1beta1.FlinkVersion(c.options()[flinkconf.FlinkVersion]), TestPlugin: true},
	}
	test := c.helperContainer(v1beta1.HelperLookup, flinkMemory)
	test.Env = append(slices.DeleteFunc(main.Env, func(v corev1.EnvVar) bool {
		return v.Name != pluginsVariable && v.Name != "FLINK_HOME"
	}), corev1.EnvVar{Name: lookup.QueryVariable, Value: query.Encode()})
	test.VolumeMounts = []corev1.VolumeMount{{Name: pluginVolume, MountPath: pluginDir(&test), ReadOnly: true}}

	pod := c.pullPod(h, slices.DeleteFunc(slices.Clone(images), func(pulled Image) bool {
		return pulled == Image{main.Image, main.ImagePullPolicy}
	}))
	c.runInFlink(pod, &test, image)
	pod.Spec.Containers = append(pod.Spec.Containers, test)
	carryProfiles(pod)
	return pod
}

// withoutPluginTest returns a [Cluster.PluginTestPod] that only pulls its images.
func (c Cluster) withoutPluginTest(pod *corev1.Pod) *corev1.Pod {
	pod = pod.DeepCopy()
	last := len(pod.Spec.Containers) - 1
	test := pod.Spec.Containers[last]
	pod.Spec.Containers[last] = c.pullContainer(last, Image{test.Image, test.ImagePullPolicy})
	pod.Spec.InitContainers, pod.Spec.Volumes = nil, nil
	carryProfiles(pod)
	return pod
}

// runInFlink has a container run the reconciler's look-up in the JobManager's image, behind that image's entry script.
func (c Cluster) runInFlink(pod *corev1.Pod, container *corev1.Container, image string) {
	program := corev1.VolumeMount{Name: "holdfast-program", MountPath: lookup.ProgramDir}
	plugin := corev1.VolumeMount{Name: pluginVolume, MountPath: lookup.PluginDir}
	install := c.helperContainer(installContainer, "256Mi")
	install.Image, install.Args = image, []string{lookup.InstallCommand}
	install.VolumeMounts = []corev1.VolumeMount{program, plugin}
	pod.Spec.InitContainers = append(pod.Spec.InitContainers, install)

	main := mainContainer(c.Deployment.Spec.Template.Spec.DeepCopy())
	container.Image, container.ImagePullPolicy = main.Image, main.ImagePullPolicy
	container.Command = []string{cmp.Or(c.options()[flinkconf.EntryPath], defaultEntryPath)}
	if i := slices.IndexFunc(main.Env, func(v corev1.EnvVar) bool { return v.Name == entryVariable }); i >= 0 {
		container.Command = []string{main.Env[i].Value} // The look-up reads the Secrets itself.
	}
	container.Args = []string{lookup.Program, lookup.Command}
	container.Resources.Limits[corev1.ResourceCPU] = resource.MustParse("1") // It starts three JVMs.

	m := mounter{&pod.Spec, container}
	m.mount(program, emptyDir())
	m.mount(plugin, emptyDir())
	m.mount(corev1.VolumeMount{Name: "holdfast-scratch", MountPath: lookup.ScratchDir}, corev1.VolumeSource{
		EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory},
	})
}

// options returns the JobManager's, as they are in its file.
func (c Cluster) options() flinkconf.Config {
	_, config, _ := flinkconf.Load(c.ConfigMaps[0].Data) // It has just been written.
	return config
}
