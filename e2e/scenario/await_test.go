package scenario_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// await waits until a condition is true of the present spec for a reason, and returns its message.
func (j *job) await(ctx context.Context, condition string, reason api.Reason) (message string) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		fd := j.resource(ctx)
		c := meta.FindStatusCondition(fd.Status.Conditions, condition)
		g.Expect(c).To(SatisfyAll(Not(BeNil()), HaveField("ObservedGeneration", fd.Generation),
			HaveField("Status", BeEquivalentTo("True")), HaveField("Reason", string(reason))))
		message = c.Message
	}).Should(Succeed())
	return message
}

// start is what came of a change that starts the job.
type start struct {
	// said is kubectl's output.
	said string
	// before is the last attempt before the change, and after the first since.
	before, after rig.Attempt
	// source is where the status says that state came from.
	source api.StateSource
}

// start applies edits that start or restart the job, and waits until it has completed a checkpoint.
func (j *job) start(ctx context.Context, edits ...edit) start {
	GinkgoHelper()
	attempts := len(j.output(ctx))
	said := j.apply(ctx, edits...)
	s := j.awaitAttempt(ctx, attempts)
	s.said = said
	return s
}

// awaitAttempt waits until the job is in good order again, after a number of earlier attempts.
func (j *job) awaitAttempt(ctx context.Context, earlier int) start {
	GinkgoHelper()
	output := j.awaitCheckpoint(ctx, earlier)
	j.await(ctx, api.ConditionReady, api.ReasonJobRunning)
	fd := j.resource(ctx)
	if fd.Spec.Job.Mode().Stateful() {
		Eventually(ctx, j.status).Should(HaveField("Run.Guarded", true))
	}
	Expect(j.flink.pods(ctx)).
		To(HaveEach(HaveField("Spec.Containers", ContainElement(HaveField("Image", fd.Spec.Image)))))
	if local != nil {
		attempts := j.flink.simulation().Attempts()
		Expect(attempts[len(attempts)-1].Image).To(Equal(fd.Spec.Image), "a stored plan runs old code")
	}
	return start{before: output[:earlier].Latest(), after: output[earlier], source: fd.Status.Run.Source}
}

func (j *job) awaitCheckpoint(ctx context.Context, earlier int) (output rig.Output) {
	GinkgoHelper()
	Eventually(ctx, func() int64 {
		output = j.output(ctx)
		return output[earlier:].Latest().Durable
	}).Should(BeNumerically(">", 0), "the job should start anew and complete a checkpoint")
	return output
}

// carryOn is start for a change that must keep the count.
func (j *job) carryOn(ctx context.Context, edits ...edit) start {
	GinkgoHelper()
	s := j.start(ctx, edits...)
	Expect(j.output(ctx).Continuous()).To(Succeed())
	return s
}

// recovers is awaitAttempt after a fault that must not cost the count.
func (j *job) recovers(ctx context.Context, earlier int) start {
	GinkgoHelper()
	s := j.awaitAttempt(ctx, earlier)
	j.awaitProgress(ctx)
	Expect(j.output(ctx).Continuous()).To(Succeed())
	return s
}

// awaitProgress waits for one more checkpoint.
func (j *job) awaitProgress(ctx context.Context) {
	GinkgoHelper()
	durable := func() int64 { return j.output(ctx).Latest().Durable }
	Eventually(ctx, durable).Should(BeNumerically(">", durable()))
}

func (j *job) suspend(ctx context.Context, edits ...edit) {
	GinkgoHelper()
	j.apply(ctx, append(edits, state(api.JobStateSuspended))...)
	j.await(ctx, api.ConditionReady, api.ReasonJobSuspended)
}

// expectFromSavepoint checks that not one record was processed twice.
func (s start) expectFromSavepoint() {
	GinkgoHelper()
	Expect(s.source).To(Equal(api.SourceRestorePoint))
	Expect(s.after.First).To(Equal(s.before.Last + 1))
}

// awaitRecord waits until the job's history has its run, and no look-up is under way.
func (j *job) awaitRecord(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, j.status).Should(And(HaveField("History.Recorded", Not(BeEmpty())), HaveField("Lookup", BeZero())))
}
