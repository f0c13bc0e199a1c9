package scenario_test

import (
	"context"
	"encoding/base64"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// The credentials that JarServer demands below /token/ and /basic/. The first is in the operator's file.
const operatorsJarToken, tenantsJarPassword = "operators-jar-token", "tenants-jar-password"

var tenantsJarLogin = base64.StdEncoding.EncodeToString([]byte("tenant:" + tenantsJarPassword))

// withEmptyUserLib hides the image's own copy of the job.
func withEmptyUserLib(manifest *unstructured.Unstructured) {
	pod := manifest.Object["spec"].(map[string]any)["podTemplate"].(map[string]any)["spec"].(map[string]any)
	main := pod["containers"].([]any)[0].(map[string]any)
	pod["volumes"] = append(pod["volumes"].([]any), map[string]any{"name": "nothing", "emptyDir": map[string]any{}})
	main["volumeMounts"] = append(main["volumeMounts"].([]any),
		map[string]any{"name": "nothing", "mountPath": "/opt/flink/usrlib"})
}

func (ns namespace) expectNoJarCredentials(ctx context.Context) {
	GinkgoHelper()
	shown := ns.kubectl(ctx, "get", "flinkdeployments,flinksessionjobs,deployments,pods,configmaps,events",
		"--output", "yaml") +
		remote.Reconcilers().Log(ctx)
	for _, credential := range []string{operatorsJarToken, tenantsJarPassword, tenantsJarLogin} {
		Expect(shown).NotTo(ContainSubstring(credential))
	}
}

var _ = Describe("A jar on a server that demands credentials", Label("jars"), unsimulated, func() {
	onNewestFlink(func(flink rig.FlinkVersion) {
		var (
			cluster, owner, otherCluster, outsider *job
			server                                 string
		)
		jar := func(path string) edit { return set(server+path, "spec.job.jarURI") }
		BeforeAll(func(ctx SpecContext) {
			cluster, owner = newSession(ctx, flink, withoutHA)
			otherCluster, outsider = newSession(ctx, flink, withoutHA)
			server = "http://jars." + owner.key.Namespace + ".svc:8080"
			cluster.apply(ctx)
			otherCluster.apply(ctx)
		})

		It("is fetched with the operator's, "+
			"for a session job in a namespace that may use them there", func(ctx SpecContext) {
			Expect(owner.resubmitted(ctx, func() { owner.apply(ctx, jar("/token/counter.jar")) }).after.First).
				To(BeEquivalentTo(1))
		})

		It("is refused to another namespace", func(ctx SpecContext) {
			outsider.apply(ctx, jar("/token/counter.jar"), setting("holdfast.grace-period", "1 s"))
			Expect(outsider.await(ctx, api.ConditionStalled, api.ReasonSubmissionFailed)).To(And(
				ContainSubstring("401"), ContainSubstring("credential-prefixes")))
			Expect(outsider.output(ctx)).To(BeEmpty())
			outsider.ns.expectNoJarCredentials(ctx)
			outsider.ns.kubectl(ctx, "delete", "flinksessionjobs,flinkdeployments", "--all", "--wait=false")
		})

		It("is fetched with those in a session job's Secret", func(ctx SpecContext) {
			owner.ns.kubectl(ctx, "create", "secret", "generic", "jars",
				"--from-literal=jar-prefixes="+server+"/basic/",
				"--from-literal=username=tenant", "--from-literal=password="+tenantsJarPassword)
			owner.resubmitted(ctx, func() {
				owner.apply(ctx, jar("/basic/counter.jar"), setting("holdfast.artifacts.secret-name", "jars"))
			}).expectFromSavepoint()
			owner.ns.expectNoJarCredentials(ctx)
			owner.ns.kubectl(ctx, "delete", "flinksessionjobs,flinkdeployments", "--all", "--wait=false")
		})

		It("is fetched by a standalone JobManager, also through a savepoint upgrade", func(ctx SpecContext) {
			j := newJob(ctx, flink, withEmptyUserLib, merge("mode: standalone"), jar("/basic/v1/counter.jar"),
				option("user.artifacts.raw-http-enabled", "true"),
				option("user.artifacts.http-headers", "secretKeyRef:jars/headers"))
			j.ns.kubectl(ctx, "create", "secret", "generic", "jars",
				"--from-literal=headers=Authorization:Basic "+tenantsJarLogin)
			Expect(j.start(ctx).after.First).To(BeEquivalentTo(1))
			Expect(j.refusal(ctx, unset("spec.flinkConfiguration", "user.artifacts.raw-http-enabled"))).
				To(ContainSubstring("[jar-unreachable]"))
			j.carryOn(ctx, jar("/basic/v2/counter.jar")).expectFromSavepoint()
			j.ns.expectNoJarCredentials(ctx)
		})
	})
})
