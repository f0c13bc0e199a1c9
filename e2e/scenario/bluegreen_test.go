package scenario_test

import (
	"context"
	"encoding/json"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// pair is a counter job that runs as a FlinkBlueGreenDeployment. Its manifest is the template.
type pair struct{ *job }

func (p pair) offer(ctx context.Context, grace string, edits ...edit) (string, error) {
	GinkgoHelper()
	parent := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{
		"configuration": map[string]any{"kubernetes.operator.bluegreen.abort.grace-period": grace},
		"ingress":       map[string]any{"template": "{{name}}.example.com"},
		"template":      map[string]any{"spec": p.edited(edits).Object["spec"]},
	}}}
	parent.SetGroupVersionKind(api.GroupVersion.WithKind(api.KindFlinkBlueGreenDeployment))
	parent.SetNamespace(p.key.Namespace)
	parent.SetName(p.key.Name)
	return (&job{manifest: parent}).offer(ctx, nil, lean...)
}

func (p pair) apply(ctx context.Context, grace string, edits ...edit) string {
	GinkgoHelper()
	out, err := p.offer(ctx, grace, edits...)
	Expect(err).NotTo(HaveOccurred())
	p.manifest = p.edited(edits)
	return out
}

// await waits until no switch is under way, and the present spec has a reason.
func (p pair) await(ctx context.Context, reason api.Reason) (status api.FlinkBlueGreenDeploymentStatus) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		stored := &unstructured.Unstructured{}
		stored.SetGroupVersionKind(api.GroupVersion.WithKind(api.KindFlinkBlueGreenDeployment))
		g.Expect(site.Client().Get(ctx, p.key, stored)).To(Succeed())
		text, err := stored.MarshalJSON()
		g.Expect(err).NotTo(HaveOccurred())
		var bg api.FlinkBlueGreenDeployment
		g.Expect(json.Unmarshal(text, &bg)).To(Succeed())
		status = bg.Status
		g.Expect(status.Conditions).To(ContainElement(And(HaveField("Reason", string(reason)), HaveField("ObservedGeneration", bg.Generation))))
		g.Expect(status.Switch).To(BeNil())
	}).Should(Succeed())
	return status
}

// output has the attempts of both sides. Real ones share a journal, and simulated ones are apart.
func (p pair) output(ctx context.Context) (output rig.Output) {
	GinkgoHelper()
	if remote != nil {
		return p.job.output(ctx)
	}
	for _, suffix := range []string{"-blue", "-green"} {
		side := *p.job
		side.key.Name += suffix
		output = append(output, side.output(ctx)...)
	}
	return output
}

func (p pair) expectOnly(ctx context.Context, side string) {
	GinkgoHelper()
	Expect(strings.Fields(p.kubectl(ctx, "get", "flinkdeployments", "--output", "name"))).To(ConsistOf(HaveSuffix("/" + side)))
	Expect(p.kubectl(ctx, "get", "ingress", p.key.Name, "--output", "jsonpath={..service.name}")).To(Equal(side + "-rest"))
}

var _ = Describe("A blue/green deployment", Label("bluegreen"), func() {
	onNewestFlink(func(flink rig.FlinkVersion) {
		const ample = "10 min"
		var p pair
		BeforeAll(func(ctx SpecContext) {
			p = pair{draftJob(ctx, flink, nil)}
			DeferCleanup(func(ctx SpecContext) {
				if CurrentSpecReport().Failed() {
					GinkgoWriter.Println(p.kubectl(ctx, "get", "flinkbluegreendeployments", "--output", "yaml"))
				}
				p.kubectl(ctx, "delete", "flinkbluegreendeployments", "--all", "--wait=false")
				p.discard(ctx)
			})
		})

		It("starts on blue", func(ctx SpecContext) {
			p.apply(ctx, ample)
			Expect(p.await(ctx, api.ReasonJobRunning).BlueGreenState).To(Equal(api.ActiveBlue))
			Eventually(ctx, func() int64 { return p.output(ctx).Latest().Durable }).Should(BeNumerically(">", 0))
			p.expectOnly(ctx, "counter-blue")
		})

		It("may not lose its state by an edit", func(ctx SpecContext) {
			_, err := p.offer(ctx, ample, mode(api.UpgradeModeStateless))
			Expect(err).To(MatchError(ContainSubstring("[state-discarded]")))
		})

		It("switches to green with its count, and with no gap in output", func(ctx SpecContext) {
			before := p.output(ctx).Latest()
			Expect(p.apply(ctx, ample, p.otherImage)).To(ContainSubstring("records can be emitted twice"))
			Expect(p.await(ctx, api.ReasonJobRunning).BlueGreenState).To(Equal(api.ActiveGreen))
			p.expectOnly(ctx, "counter-green")

			output := p.output(ctx)
			Expect(output).To(And(HaveLen(2), HaveEach(HaveField("Miscounted", 0))))
			blue, green := output[0], output[1]
			Expect(green.First).To(And(BeNumerically(">", before.Last), BeNumerically("<=", blue.Last)))
			Expect(green.Durable).To(BeNumerically(">", 0))
			if remote != nil {
				Expect(blue.LastAt).To(BeTemporally(">", green.FirstAt), "blue should have run until green did")
				AddReportEntry("both ran for", blue.LastAt.Sub(green.FirstAt))
			}
			Expect(p.kubectl(ctx, "get", "events", "--field-selector", "type=Warning,involvedObject.apiVersion="+api.GroupVersion.String(), "--output", "name")).To(BeEmpty())
		})

		It("aborts a broken release, while green never stops", func(ctx SpecContext) {
			grace, broken := "45 s", args("--fail-in-main")
			if local != nil {
				local.Simulator().Publish("counter:broken-side", model.FailsInMain)
				grace, broken = "3 s", image("counter:broken-side")
			}
			p.apply(ctx, grace, broken)
			Expect(p.await(ctx, api.ReasonAborted)).To(And(HaveField("BlueGreenState", api.ActiveGreen), HaveField("Error", ContainSubstring("counter-blue"))))
			p.expectOnly(ctx, "counter-green")

			aborted := p.output(ctx).Latest()
			Eventually(ctx, p.output).Should(And(HaveLen(2), ContainElement(And(
				HaveField("First", aborted.First), HaveField("Miscounted", 0), HaveField("Durable", BeNumerically(">", aborted.Last))))))
		})

		It("leaves nothing behind when deleted", func(ctx SpecContext) {
			p.kubectl(ctx, "delete", "flinkbluegreendeployment", p.key.Name, "--wait=false")
			p.awaitGone(ctx)
		})
	})
})
