package scenario_test

import (
	"context"
	"encoding/json"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

const (
	// secretKey is a name that Flink masks neither in its log nor in its REST API.
	secretKey  = "counter.database"
	secretWord = "swordfish"
)

// secret returns a value with all that the configuration file of the job's Flink can hold, and that file's dialect.
func (j *job) secret() (string, flinkconf.Dialect) {
	const value = secretWord + ` "a" 'b' $HOME \n c: d`
	if version, _, _ := unstructured.NestedString(j.manifest.Object, "spec",
		"flinkVersion"); version == string(rig.Flink118) {
		return value, flinkconf.Legacy
	}
	return value + " # e\né" + secretWord, flinkconf.Standard
}

var secretOption = option(secretKey, "secretKeyRef:database/address")

func (j *job) createSecret(ctx context.Context) {
	GinkgoHelper()
	secretValue, _ := j.secret()
	Expect(site.Client().Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: j.key.Namespace, Name: "database"},
		StringData: map[string]string{"address": secretValue},
	})).To(Succeed())
}

// read returns files of a pod.
func (ns namespace) read(ctx context.Context, pod string, files ...string) string {
	GinkgoHelper()
	out, err := site.Kubectl().Run(ctx, nil,
		append([]string{"exec", pod, "--namespace", ns.name, "--", "cat"}, files...)...)
	Expect(err).NotTo(HaveOccurred())
	return out
}

// expectSecretInFlinkAlone asks the JobManager for the value, and reads the file that each process was started with.
func (j *job) expectSecretInFlinkAlone(ctx context.Context) {
	GinkgoHelper()
	secretValue, dialect := j.secret()
	type entry struct{ Key, Value string }
	var entries []entry
	answer := j.ns.kubectl(ctx, "get", "--raw",
		fmt.Sprintf("/api/v1/namespaces/%s/services/%s-rest:rest/proxy/jobmanager/config", j.key.Namespace, j.key.Name))
	Expect(json.Unmarshal([]byte(answer), &entries)).To(Succeed(), answer)
	Expect(entries).To(ContainElement(entry{secretKey, secretValue}))

	shown := []string{
		j.ns.kubectl(ctx, "get", "flinkdeployments,deployments,pods,configmaps,events", "--output", "yaml"),
		remote.Reconcilers().Log(ctx),
	}
	pods := j.flink.pods(ctx)
	Expect(len(pods)).To(BeNumerically(">", 1))
	for _, pod := range pods {
		const dir = "/opt/holdfast/conf"
		file := j.ns.read(ctx, pod.Name, dir+"/"+dialect.FileName())
		Expect(dialect.Decode([]byte(file))).To(HaveKeyWithValue(flinkconf.Key(secretKey), secretValue))

		process := j.ns.read(ctx, pod.Name, "/proc/1/environ", "/proc/1/cmdline")
		Expect(process).To(ContainSubstring(fmt.Sprintf("FLINK_CONF_DIR=%s\x00", dir)))
		log := j.ns.kubectl(ctx, "logs", pod.Name)
		Expect(log).To(ContainSubstring("JVM Options"))
		shown = append(shown, process, log)
	}
	Expect(shown).NotTo(ContainElement(ContainSubstring(secretWord)))
}
