package render

import (
	"cmp"
	"math"
	"path"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

const podAddressVariable, defaultEntryPath = "_POD_IP_ADDRESS", "/docker-entrypoint.sh"

// A podBuilder makes the pod templates and the Deployments of a draft.
type podBuilder struct {
	*draft
	sizes sizer
}

// deployment completes the JobManager's pod template, which may be nil, and mounts the ConfigMaps in it.
func (b podBuilder) deployment(pod *corev1.PodTemplateSpec, configMaps []*corev1.ConfigMap) *appsv1.Deployment {
	replicas := b.count(jobManager.replicas)
	if replicas > 1 && !b.highlyAvailable() {
		b.failf("%s.replicas: more than one JobManager needs %s", jobManager.field, flinkconf.HAType)
	}
	generation := map[string]string{v1beta1.AnnotationGeneration: strconv.FormatInt(b.in.Generation, 10)}
	meta := b.objectMeta(b.name,
		union(b.labels(flinkconf.JobManagerLabels), b.selector(jobManager)),
		union(b.dictionary(flinkconf.JobManagerAnnotations), generation))

	pod = cmp.Or(pod, &corev1.PodTemplateSpec{})
	pod.Labels = union(pod.Labels, meta.Labels)
	pod.Annotations = union(pod.Annotations, meta.Annotations)
	// A common template may say Never for the TaskManagers' sake, which a Deployment refuses.
	pod.Spec.RestartPolicy = ""
	b.setNetwork(&pod.Spec)
	b.placePod(jobManager, &pod.Spec)
	main := mainContainer(&pod.Spec)
	b.sizes.sizeContainer(jobManager, main)
	b.exposeJobManager(main)
	b.setEnvironment(flinkconf.JobManagerEnvPrefix, main)
	b.startJobManager(main)
	m := mounter{&pod.Spec, main}
	b.mountTLS(m)
	b.mountArtifacts(m)
	b.mountPlugin(m)
	b.mountVolumes(m, configMaps)
	if b.standalone() && b.application() {
		b.mountUserLib(m)
	}

	return &appsv1.Deployment{
		ObjectMeta: meta,
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas,
			Selector: &metav1.LabelSelector{MatchLabels: b.selector(jobManager)},
			Template: *pod,
		},
	}
}

// placePod sets where the pod runs, and as whom. An option wins over the template, or is added to it.
func (b podBuilder) placePod(of role, pod *corev1.PodSpec) {
	account := cmp.Or(b.text(of.account), b.text(flinkconf.ServiceAccount),
		pod.DeprecatedServiceAccount, pod.ServiceAccountName, "default")
	pod.ServiceAccountName, pod.DeprecatedServiceAccount = account, account
	pod.NodeSelector = union(pod.NodeSelector, b.labels(of.nodeSelector))
	pod.Tolerations = append(pod.Tolerations, b.tolerations(of.tolerations)...)
	b.addPullSecrets(pod)
}

func (b podBuilder) setNetwork(pod *corev1.PodSpec) {
	pod.HostNetwork = b.flag(flinkconf.HostNetwork, false)
	pod.DNSPolicy = cmp.Or(pod.DNSPolicy, corev1.DNSClusterFirst)
	if pod.HostNetwork {
		pod.DNSPolicy = corev1.DNSClusterFirstWithHostNet
	}
}

func (b podBuilder) addPullSecrets(pod *corev1.PodSpec) {
	for _, secret := range read(&b.options, flinkconf.ImagePullSecrets, flinkconf.ParseList, nil) {
		if secret = strings.TrimSpace(secret); secret != "" {
			pod.ImagePullSecrets = append(pod.ImagePullSecrets, corev1.LocalObjectReference{Name: secret})
		}
	}
}

// tolerations ignores fields that it does not know, as Flink does.
func (b podBuilder) tolerations(key flinkconf.Key) []corev1.Toleration {
	var tolerations []corev1.Toleration
	for _, entry := range read(&b.options, key, flinkconf.ParseMaps, nil) {
		fields := map[string]string{}
		for name, value := range sorted(entry) {
			fields[strings.ToLower(name)] = value
		}
		toleration := corev1.Toleration{
			Key:      fields["key"],
			Operator: corev1.TolerationOperator(fields["operator"]),
			Value:    fields["value"],
			Effect:   corev1.TaintEffect(fields["effect"]),
		}
		if text, ok := fields["tolerationseconds"]; ok {
			seconds, err := flinkconf.ParseInt(text)
			if err != nil {
				b.failf("%s: tolerationSeconds %w", key, err)
			}
			toleration.TolerationSeconds = &seconds
		}
		tolerations = append(tolerations, toleration)
	}
	return tolerations
}

func (b podBuilder) setImage(main *corev1.Container) {
	main.Image = cmp.Or(b.text(flinkconf.Image), main.Image, b.defaultImage())
	main.ImagePullPolicy = cmp.Or(corev1.PullPolicy(b.enum(flinkconf.ImagePullPolicy)), main.ImagePullPolicy,
		corev1.PullIfNotPresent)
}

func (b podBuilder) startJobManager(main *corev1.Container) {
	b.setImage(main)
	// The cause of a failed restore is only in the log.
	main.TerminationMessagePolicy = cmp.Or(main.TerminationMessagePolicy,
		corev1.TerminationMessageFallbackToLogsOnError)
	main.Command = []string{b.entryPath()}
	main.Args = b.nativeArgs()
	if b.standalone() {
		main.Args = b.standaloneArgs(main)
	}
	if b.restoresByArgument() {
		main.Command = []string{"bash", "-ec", restoreScript, b.entryPath(), path.Join(b.confDir(), restorePathFile)}
	}
}

func (d *draft) entryPath() string {
	return cmp.Or(d.text(flinkconf.EntryPath), defaultEntryPath)
}

func (b podBuilder) exposeJobManager(main *corev1.Container) {
	// On the host's network Flink picks free ports as it starts, so there is none to declare or probe.
	if b.flag(flinkconf.HostNetwork, false) {
		return
	}
	ports := b.ports()
	main.Ports = append(main.Ports,
		corev1.ContainerPort{Name: restPortName, ContainerPort: ports.rest},
		corev1.ContainerPort{Name: rpcPortName, ContainerPort: ports.rpc},
		corev1.ContainerPort{Name: blobPortName, ContainerPort: ports.blob},
	)
	if b.in.StartupProbe && main.StartupProbe == nil {
		// It never gives up: restoring a large state takes as long as it takes.
		main.StartupProbe = &corev1.Probe{
			ProbeHandler: b.restCheck(ports), PeriodSeconds: 1, FailureThreshold: math.MaxInt32,
		}
	}
}

// restCheck is the best test of the REST API that a kubelet can make.
func (b podBuilder) restCheck(ports ports) corev1.ProbeHandler {
	port := intstr.FromString(restPortName)
	if ports.restBind != ports.rest {
		port = intstr.FromInt32(ports.restBind)
	}
	get := &corev1.HTTPGetAction{Path: "/config", Port: port}
	if b.flag(flinkconf.RestSSL, !b.version.AtLeast(2, 0) && b.flag(flinkconf.SSL, false)) {
		if b.flag(flinkconf.RestMutualSSL, false) {
			return corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: port}} // the kubelet has no certificate
		}
		get.Scheme = corev1.URISchemeHTTPS
	}
	return corev1.ProbeHandler{HTTPGet: get}
}

func (b podBuilder) setEnvironment(prefix flinkconf.Key, main *corev1.Container) {
	for name, value := range sorted(b.config.WithPrefix(prefix)) {
		if name != "" {
			main.Env = append(main.Env, corev1.EnvVar{Name: name, Value: value})
		}
	}
	main.Env = append(main.Env, corev1.EnvVar{
		Name: podAddressVariable,
		ValueFrom: &corev1.EnvVarSource{
			FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: "status.podIP"},
		},
	})
	if b.has(flinkconf.LogDir) {
		main.Env = append(main.Env, corev1.EnvVar{Name: "FLINK_LOG_DIR", Value: b.text(flinkconf.LogDir)})
	}
	for _, entry := range read(&b.options, flinkconf.EnvFromSecrets, flinkconf.ParseMaps, nil) {
		if entry["env"] == "" || entry["secret"] == "" || entry["key"] == "" {
			b.failf("%s: write each entry as env:NAME,secret:SECRET,key:KEY", flinkconf.EnvFromSecrets)
		}
		ref := &corev1.SecretKeySelector{Key: entry["key"]}
		ref.Name = entry["secret"]
		main.Env = append(main.Env,
			corev1.EnvVar{Name: entry["env"], ValueFrom: &corev1.EnvVarSource{SecretKeyRef: ref}})
	}
}
