package review_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	. "github.com/holdfast-operator/holdfast/internal/spectest"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/history"
	"github.com/holdfast-operator/holdfast/shared/settings"
	"github.com/holdfast-operator/holdfast/shared/spent"
	"github.com/holdfast-operator/holdfast/webhook/internal/review"
)

var _ = Describe("A resource whose name a deleted job with state has had", func() {
	const newest = "s3://state/savepoint-1"
	restoring := func(from string) v1beta1.Object {
		return annotated(Deployment(), v1beta1.AnnotationRestoreFrom, from)
	}
	held := ConsistOf(And(HavePrefix("the job will be held"), ContainSubstring(newest)))

	DescribeTable("is admitted, and told what will happen",
		func(ctx SpecContext, created v1beta1.Object, notes OmegaMatcher) {
			last := history.LastStatus{
				Version: history.Version, Records: []history.Record{{JobID: "a1b2c3d4e5f60718293a4b5c6d7e8f90"}},
				Newest: &v1beta1.RestorePoint{Path: newest}, Spent: []string{spent.Restores.Digest("empty")},
			}
			cluster := fake.NewClientBuilder().WithObjects(last.ConfigMap(Deployment(), time.Unix(0, 0))).Build()
			result := review.Reviewer{Settings: settings.Default(), World: review.Live(cluster)}.
				Review(ctx, review.Request{New: created})
			Expect(result.Denied()).To(BeFalse())
			Expect(result.Notes).To(notes)
		},
		Entry("as it was", Deployment(), held),
		Entry("as stateless", Deployment("job: {upgradeMode: stateless}"), held),
		Entry("with an older initialSavepointPath", Deployment(`job: {initialSavepointPath: "s3://a/b"}`), held),
		Entry("with a restore-from that the deleted one had used", restoring("empty"),
			And(held, ConsistOf(ContainSubstring("holdfast recover")))),
		Entry("with latest", restoring("latest"), ConsistOf(HavePrefix("the job will carry on"))),
		Entry("with a new path", restoring("s3://a/b"), BeEmpty()),
		Entry("with the newest state as its initialSavepointPath",
			Deployment(`job: {initialSavepointPath: "`+newest+`"}`), BeEmpty()),
		Entry("as a session cluster", Deployment(Session), BeEmpty()),
	)
})
