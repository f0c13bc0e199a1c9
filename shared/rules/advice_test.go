package rules_test

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	kjson "k8s.io/apimachinery/pkg/util/json"

	. "github.com/holdfast-operator/holdfast/internal/spectest"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/rules"
)

// warnsOf is a row for an edit that gets one warning, at one field, with these words in it.
func warnsOf(text string, edit Edit, rule rules.ID, path, words string) TableEntry {
	return Entry("warns of "+text, Offset(1), edit,
		ConsistOf(And(warning(rule), HaveField("Path", path), HaveField("Message()", ContainSubstring(words)))))
}

func argsOf(args ...string) Edit { return Edit(fmt.Sprintf("job: {args: %s}", Encode(args))) }

func envOf(name, value string) Edit {
	return Edit(fmt.Sprintf("podTemplate: {spec: {initContainers: [{name: a, env: [{name: %q, value: %q}]}]}}",
		name, value))
}

var _ = Describe("Advice", func() {
	const flink118 Edit = "flinkVersion: v1_18"

	DescribeTable("",
		func(edit Edit, want OmegaMatcher) { judge(create(edit), want) },
		warnsOf("a small JobManager", "jobManager: {resource: {memory: 512Mi}}", rules.MemoryTooSmall,
			"spec.jobManager.resource.memory", "at least 577m"),
		warnsOf("a small request under a large limit",
			"taskManager: {resources: {requests: {memory: 900m}, limits: {memory: 4g}}}",
			rules.MemoryTooSmall, "spec.taskManager.resources.requests[memory]", "at least 982m"),
		warnsOf("a small limit", "taskManager: {resources: {limits: {memory: 900m}}}", rules.MemoryTooSmall,
			"spec.taskManager.resources.limits[memory]", ""),
		warnsOf("a small size in an option",
			All("taskManager: null", Option("taskmanager.memory.process.size", "900m")),
			rules.MemoryTooSmall, option("taskmanager.memory.process.size"), ""),
		admits("that option where the field overrules it", Option("taskmanager.memory.process.size", "900m")),
		admits("a small process with small reserves",
			All("taskManager: {resource: {memory: 800m}}", Option("taskmanager.memory.managed.fraction", "0"))),
		warnsOf("a reserve under its old name", Option("taskmanager.memory.size", "2g"), rules.MemoryTooSmall,
			"spec.taskManager.resource.memory", "3129m"),
		warnsOf("parts that do not fill the process", Option("jobmanager.memory.heap.size", "256m"),
			rules.MemoryConflict, "spec.jobManager.resource.memory", "1664m"),
		warnsOf("no cpu", "jobManager: {resource: {cpu: 0}}", rules.InvalidResources, "spec.jobManager.resource.cpu",
			"above zero"),
		warnsOf("millicores", "taskManager: {resource: {cpu: 500}}", rules.InvalidResources,
			"spec.taskManager.resource.cpu", "write 0.5"),

		warnsOf("no image", "image: null", rules.ImageMissing, "spec.image", "flink:1.20"),
		admits("an image in an option", All("image: null", Option("kubernetes.container.image", "counter:1"))),
		warnsOf("another Flink in a template",
			"image: null, podTemplate: {spec: {containers: [{name: a}, {name: flink-main-container, "+
				"image: 'flink:2.1'}]}}",
			rules.ImageMismatch, "spec.podTemplate.spec.containers[1].image", "flinkVersion: v2_1"),
		warnsOf("a Flink that is too new", "flinkVersion: v2_4", rules.FlinkVersionUnknown, "spec.flinkVersion",
			"2.4 is newer than"),
		admits("the newest that is known", "flinkVersion: v2_3"),
		warnsOf("an unknown pull policy", "imagePullPolicy: Sometimes", rules.InvalidField, "spec.imagePullPolicy",
			"IfNotPresent"),

		warnsOf("a remote jar before Flink 1.19", All(flink118, "job: {jarURI: 's3://jars/a.jar'}"),
			rules.JarUnreachable, "spec.job.jarURI", "local://"),
		admits("one from then on", "flinkVersion: v1_19, job: {jarURI: 's3://jars/a.jar'}"),
		admits("any jar for PyFlink", All(flink118, "job: {jarURI: /a.jar, args: [-py, /a.py]}")),
		warnsOf("plain HTTP", "job: {jarURI: 'http://jars/a.jar'}", rules.JarUnreachable, "spec.job.jarURI",
			"raw-http-enabled"),
		admits("it once turned on",
			All("job: {jarURI: 'http://jars/a.jar'}", Option("user.artifacts.raw-http-enabled", "true"))),

		warnsOf("HA with no storage", Option("high-availability.storageDir", " "), rules.HAStorageMissing,
			option("high-availability.type"), "storageDir"),
		admits("checkpoints that only Flink can read", Option("execution.checkpointing.dir", "hdfs:///checkpoints")),
		admits("a stateless job's checkpoints in no folder of their own",
			All("job: {upgradeMode: stateless}", Option("execution.checkpointing.create-subdir", "false"))),
		warnsOf("checkpoints with no folder for the job", Option("execution.checkpointing.create-subdir", "false"),
			rules.StorageUnsearchable, option("execution.checkpointing.create-subdir"), "another job"),
		warnsOf("that option as Flink 1.19 spells it",
			All("flinkVersion: v1_19", Option("state.checkpoints.create-subdir", "false")),
			rules.StorageUnsearchable, option("state.checkpoints.create-subdir"), "another job"),
		warnsOf("a nested typo", "flinkConfiguration: {taskmanager: {numberOfTaskSlot: 2}}",
			rules.OptionTypo, option("taskmanager.numberOfTaskSlot"), "mean taskmanager.numberOfTaskSlots"),
		warnsOf("a second checkpoint folder", Option("state.checkpoints.dir", "s3://old/checkpoints"),
			rules.OptionShadowed, option("state.checkpoints.dir"), "execution.checkpointing.dir"),
		warnsOf("an autoscaler's floor above its ceiling", autoscaling("vertex.min-parallelism", "201"),
			rules.InvalidOption, option("job.autoscaler.vertex.min-parallelism"), "200"),
		admits("one at its ceiling", autoscaling("vertex.min-parallelism", "200")),
	)

	DescribeTable("reads Flink's version in a tag, and no other",
		func(contradicts bool, images ...string) {
			for _, image := range images {
				found := create(Edit(fmt.Sprintf("image: %q", image))).verdict().Findings
				Expect(slices.ContainsFunc(found, func(f rules.Finding) bool { return f.Rule == rules.ImageMismatch })).
					To(Equal(contradicts), image)
			}
		},
		Entry("Flink's images", true, "flink:1.18", "apache/flink:2.1.0", "docker.io/library/flink:2.0@sha256:ab",
			"confluentinc/cp-flink:1.19.1-cp1"),
		Entry("their mirrors", true, "registry.example.com:5000/flink:1.18.1", "example.com/hub/library/flink:2.1",
			"example.com/flink:2.1-java17"),
		Entry("tags that name Flink", true, "orders:3.1-flink1.18", "orders:flink-2.0-py-3-11"),
		Entry("the same version", false, "flink:1.20.2-java17", "orders:1.18.0-flink1.20"),
		Entry("an application's own", false, "orders:1.18.0", "flink-sql-runner:2.1.0", "team/flink:2.1.0",
			"team/flink:1.2.0", "orders:flink-1.4.2"),
		Entry("no version", false, "flink", "flink:latest", "flink:java17", "example.com:5000/flink", "flink:1.180"),
	)

	DescribeTable("finds a secret, and does not show it,",
		func(edit Edit, path string) {
			found := create(edit).verdict().Findings
			Expect(found).To(ConsistOf(And(warning(rules.InlineSecret), HaveField("Path", path))))
			Expect(found.String()).NotTo(ContainSubstring("hunter2"))
		},
		Entry("in an option", Option("s3.secret.key", "hunter2"), option("s3.secret.key")),
		Entry("in one with the short prefix", Option("azure.account.key.a.blob.core.windows.net", "hunter2"),
			option("azure.account.key.a.blob.core.windows.net")),
		Entry("in an Azure account's key", Option("fs.azure.account.key.a.blob.core.windows.net", "hunter2"),
			option("fs.azure.account.key.a.blob.core.windows.net")),
		Entry("in a JVM flag", Option("env.java.opts.all", "-Da=b -Djavax.net.ssl.keyStorePassword=hunter2"),
			option("env.java.opts.all")),
		Entry("in a JAAS entry", Option("sasl.jaas.config", `M required username="u" password="hunter2";`),
			option("sasl.jaas.config")),
		Entry("in an environment variable", envOf("API_TOKEN", "hunter2hunter2hunter2"),
			"spec.podTemplate.spec.initContainers[0].env[0].value"),
		Entry("in a JDBC address", envOf("DB", "jdbc:mysql://db/a?user=u&password=hunter2"),
			"spec.podTemplate.spec.initContainers[0].env[0].value"),
		Entry("after a flag", argsOf("--db-password", "hunter2"), "spec.job.args[1]"),
		Entry("in SQL", argsOf("CREATE TABLE t WITH ('password' = 'hunter2')"), "spec.job.args[0]"),
		Entry("in a jar's address", Edit("job: {jarURI: 'https://u:hunter2@jars/a.jar'}"), "spec.job.jarURI"),
	)

	DescribeTable("takes for no secret",
		func(edit Edit) { judge(create(edit), BeEmpty()) },
		Entry("a placeholder", argsOf("--password", "$(DB_PASSWORD)", "--api-key=${KEY}", "--passwd", "<yours>",
			`password="{{secret:a/b}}"`, "a://u:$PASS@db")),
		Entry("a switch", argsOf("--ask-password", "--verbose", "--use-password", "true", "--password=")),
		Entry("a file", argsOf("--password-file", "secret.txt", "--secret-key", "/etc/keys/key")),
		Entry("a Secret's name",
			All(envOf("TLS_SECRET", "certs"), Option("kubernetes.secrets", "password:/etc/password"))),
		Entry("a comparison in SQL", argsOf("SELECT * FROM a, b WHERE a.password = b.password")),
		Entry("a short token", argsOf("--start-token", "earliest")),
		Entry("the JDK's own password", Option("env.java.opts.all", "-Djavax.net.ssl.trustStorePassword=changeit")),
		Entry("a container in an address",
			Option("execution.checkpointing.dir", "abfs://state@account.dfs.core.windows.net:443/a@b")),
	)

	DescribeTable("on update", judge,
		Entry("is not repeated", edit(Option("s3.secret-key", "a"), NewImage), BeEmpty()),
		Entry("is given for a new secret in an old place",
			edit(Option("s3.secret-key", "a"), Option("s3.secret-key", "b")), ConsistOf(warning(rules.InlineSecret))),
		Entry("is given when the version leaves the image behind",
			edit("flinkVersion: v1_19, image: 'flink:1.19'", "flinkVersion: v1_20"),
			ConsistOf(warning(rules.ImageMismatch))),
		Entry("does not stop a job for a pull policy", edit(Unchanged, "imagePullPolicy: Sometimes"),
			ConsistOf(denial(rules.InvalidField, "spec.imagePullPolicy"))),
	)

	It("has only true things to say of the examples and the public manifests", func() {
		said := map[string]int{}
		for _, m := range Manifests() {
			c := create().asCase()
			c.Object, _ = v1beta1.New(m.Kind)
			if kjson.Unmarshal(m.JSON, c.Object) != nil || v1beta1.IsCanary(c.Object) {
				continue
			}
			for _, f := range rules.JudgeSpec(c).Findings.Of(rules.Warn) {
				said[fmt.Sprintf("%s %s", m.File, f.Rule)]++
			}
		}
		Expect(said).To(Equal(map[string]int{
			// Passwords of key stores, and of MinIO.
			"flink-tls-example-basic-secure.yaml inline-secret":                  3,
			"flink-tls-example-basic-secure-deployment-only.yaml inline-secret":  6,
			"flink-tls-example-basic-secure-session-job-only.yaml inline-secret": 6,
			"decodableco--examples--ha-savepoint.yaml inline-secret":             1,
			"streamshub--flink-sql-examples--sql-ha.yaml inline-secret":          1,

			// Written for a vendor's operator.
			"awslabs--data-on-eks--emr-autoscaler.yaml image-missing": 1,
			// A path in its author's project.
			"jbcodeforce--flink-studies--misindented-resource.yaml jar-unreachable": 1,
			"karmada-io--karmada--e2e.yaml memory-too-small":                        2, // 100m for each process.
		}))
	})
})

func BenchmarkJudgeSpec(b *testing.B) {
	c := create(envOf("REGION", "eu"), argsOf("--brokers", "kafka:9092", "--group=counter"),
		Option("metrics.reporter.prom.port", "9249")).asCase()
	for b.Loop() {
		rules.JudgeSpec(c)
	}
}
