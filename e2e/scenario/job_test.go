package scenario_test

import (
	"context"
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	"github.com/holdfast-operator/holdfast/e2e/sim"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// job is a counter job in a namespace of its own, and the manifest that its user keeps for it.
type job struct {
	key      client.ObjectKey
	images   [2]string
	manifest *unstructured.Unstructured

	ns    namespace
	flink flinkCluster
	cli   command
}

func jobAt(key client.ObjectKey, images [2]string, manifest *unstructured.Unstructured) *job {
	ns := namespace{key.Namespace}
	return &job{key: key, images: images, manifest: manifest, ns: ns, flink: flinkCluster{key, ns}, cli: command{key}}
}

// renamed returns a job of another name in the same namespace.
func (j *job) renamed(name string, edits ...edit) *job {
	key := client.ObjectKey{Namespace: j.key.Namespace, Name: name}
	return jobAt(key, j.images, j.edited(append(edits, set(name, "metadata.name"))))
}

// newJob prepares a job without applying it, and has it deleted after the spec or the story.
func newJob(ctx context.Context, flink rig.FlinkVersion, edits ...edit) *job {
	GinkgoHelper()
	j := draftJob(ctx, flink, edits)
	DeferCleanup(j.discard)
	return j
}

func draftJob(ctx context.Context, flink rig.FlinkVersion, edits []edit) *job {
	GinkgoHelper()
	key := client.ObjectKey{Namespace: newNamespace(ctx), Name: "counter"}
	j := jobAt(key, site.Images(flink), site.Counter(key, flink))
	j.manifest = j.edited(edits)
	return j
}

// sharedJob returns a job that is running at the start of each spec of an ordered container. They
// all use the same one, but a spec that fails takes it along, so that the next is none the worse.
func sharedJob(flink rig.FlinkVersion, edits ...edit) *job {
	j := &job{}
	drop := func(ctx context.Context) {
		if j.manifest != nil {
			j.discard(ctx)
			*j = job{}
		}
	}
	BeforeEach(func(ctx SpecContext) {
		if j.manifest == nil {
			*j = *draftJob(ctx, flink, edits)
			j.start(ctx)
		}
		j.awaitRecord(ctx)
	})
	AfterEach(func(ctx SpecContext) {
		if CurrentSpecReport().Failed() {
			drop(ctx)
		}
	})
	AfterAll(drop)
	return j
}

func (j *job) discard(ctx context.Context) {
	if CurrentSpecReport().Failed() {
		j.flink.describe(ctx)
	}
	j.ns.kubectl(ctx, "delete", "flinkdeployments", "--all", "--wait=false")
}

func (j *job) edited(edits []edit) *unstructured.Unstructured {
	manifest := j.manifest.DeepCopy()
	for _, e := range edits {
		e(manifest)
	}
	return manifest
}

// offer applies an edited copy of the manifest, and returns what kubectl said.
func (j *job) offer(ctx context.Context, edits []edit, flags ...string) (string, error) {
	GinkgoHelper()
	manifest, err := j.edited(edits).MarshalJSON()
	Expect(err).NotTo(HaveOccurred())
	return site.Kubectl().Run(ctx, manifest, append([]string{"apply", "--filename", "-"}, flags...)...)
}

// lean are flags that spare kubectl the CRD's schema, which takes it four times as long to read as all the rest.
var lean = []string{"--validate=false", "--openapi-patch=false"}

// apply makes edits that must be admitted.
func (j *job) apply(ctx context.Context, edits ...edit) string {
	GinkgoHelper()
	out, err := j.offer(ctx, edits, lean...)
	Expect(err).NotTo(HaveOccurred())
	j.manifest = j.edited(edits)
	return out
}

// refusal makes edits that must be refused, in the same words for a dry run, and returns those words.
func (j *job) refusal(ctx context.Context, edits ...edit) string {
	GinkgoHelper()
	generation := j.resource(ctx).Generation
	verdict := func(flags ...string) string {
		GinkgoHelper()
		out, err := j.offer(ctx, edits, append(flags, lean...)...)
		Expect(err).To(HaveOccurred(), "kubectl said: %s", out)
		return out
	}
	out := verdict()
	Expect(verdict("--dry-run=server")).To(Equal(out))
	Expect(j.resource(ctx).Generation).To(Equal(generation))
	return out
}

// otherImage switches to the image that the manifest does not have.
func (j *job) otherImage(manifest *unstructured.Unstructured) {
	name := j.images[0]
	if current, _, _ := unstructured.NestedString(manifest.Object, "spec", "image"); current == name {
		name = j.images[1]
	}
	image(name)(manifest)
}

// stored returns the resource as the API server has it.
func (j *job) stored(ctx context.Context) *unstructured.Unstructured {
	GinkgoHelper()
	return storedAs(ctx, j.manifest.GetKind(), j.key)
}

func storedAs(ctx context.Context, kind string, key client.ObjectKey) *unstructured.Unstructured {
	GinkgoHelper()
	stored := &unstructured.Unstructured{}
	stored.SetGroupVersionKind(api.GroupVersion.WithKind(kind))
	Expect(site.Client().Get(ctx, key, stored)).To(Succeed())
	return stored
}

func decoded[T api.FlinkDeployment | api.FlinkBlueGreenDeployment](stored *unstructured.Unstructured) *T {
	GinkgoHelper()
	text, err := stored.MarshalJSON()
	Expect(err).NotTo(HaveOccurred())
	var resource T
	Expect(json.Unmarshal(text, &resource)).To(Succeed())
	return &resource
}

func (j *job) resource(ctx context.Context) *api.FlinkDeployment {
	GinkgoHelper()
	return decoded[api.FlinkDeployment](j.stored(ctx))
}

func (j *job) status(ctx context.Context) api.FlinkDeploymentStatus { return j.resource(ctx).Status }

func (j *job) output(ctx context.Context) rig.Output {
	GinkgoHelper()
	output, err := site.Output(ctx, j.key)
	Expect(err).NotTo(HaveOccurred())
	return output
}

// simulation is for specs labelled simulated.
func (c flinkCluster) simulation() *sim.Job { return local.Simulator().Job(c.key) }

// intendRewind tells the simulator, if there is one, that the next start is meant to lose state.
func (c flinkCluster) intendRewind() {
	if local != nil {
		c.simulation().AllowRewind()
	}
}
