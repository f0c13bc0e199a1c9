package controller_test

import (
	"context"
	"io"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/holdfast-operator/holdfast/e2e/sim"
	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/jar"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

// beginDraining has the cluster store that its jobs are to stop, and do no more.
func (s *session) beginDraining() *session {
	GinkgoHelper()
	s.apply(Image(NewImage), noPreflight)
	Expect(s.reconciler.Reconcile(s.ctx, reconcile.Request{NamespacedName: Key})).Error().NotTo(HaveOccurred())
	Expect(s.get().Status.Operation).To(HaveField("Phase", api.PhaseSavepointing))
	return s
}

// landCopy runs a job under another id of the resource's, as an earlier submission would.
func (s *session) landCopy() *sim.Job {
	GinkgoHelper()
	jm, id := s.jobManager(), s.sessionJob().Status.JobStatus.JobID
	Expect(jm.Upload(s.ctx, "copy.jar", strings.NewReader(oldJar))).To(Succeed())
	Expect(jm.Run(s.ctx, s.jars()[0].ID, flink.RunRequest{
		JobID: "00000000" + id[8:], Options: flinkconf.Config{flinkconf.JobName: "copy"},
	})).To(Succeed())
	job := s.Job(client.ObjectKey{Namespace: Key.Namespace, Name: "copy"})
	Expect(job.IDs()).To(HaveLen(1))
	return job
}

var _ = Describe("A session job that starts as its cluster is upgraded", func() {
	It("is stopped first, though the cluster had just seen none running", func(ctx SpecContext) {
		s := newSession(ctx, noHA).submit().untilJobCheckpointed()
		s.sessionJobs.Image = "" // With no look-up to wait for, the job resumes within the cluster's step.
		s.change(Suspend).untilJobReason(api.ReasonJobSuspended).apply(Image(NewImage), noPreflight)
		resumed := false
		s.Wire.Around = func(c Call, send func() error) error {
			err := send()
			switch {
			case c.String() == "list *v1beta1.FlinkSessionJobList" && !resumed:
				resumed = true
				s.change(Resume).alongside()
				s.alongside()
				Expect(s.job.IDs()).To(HaveLen(1))
			case c.String() == "patch *v1.Deployment "+Key.Name:
				Expect(s.job.IDs()).To(BeEmpty())
			}
			return err
		}
		s.untilReason(api.ReasonClusterReady)
		s.untilJobCheckpointed().expectContinuous()
	})

	It("is submitted only by a pass that began after the cluster could see its start", func(ctx SpecContext) {
		s := newSession(ctx).submit().untilJobCheckpointed()
		var visible string
		s.Wire.Around = func(c Call, send func() error) error {
			switch {
			case c.String() == "get "+sessionJobKey.Name:
				visible = s.sessionJob().Status.Run.ID
			case strings.HasSuffix(c.String(), "/run"):
				Expect(s.sessionJob().Status.Run.ID).To(Equal(visible))
			}
			return send()
		}
		s.change(jarNamed(newJar)).untilJobCheckpointed()
	})

	It("is not submitted once the cluster has told its jobs to stop", func(ctx SpecContext) {
		s := newSession(ctx).submit(Mode(Stateless), jarNamed(MissingJar))
		s.Until("its start", func() bool { return s.sessionJob().Status.Run.ID != "" })
		s.beginDraining().apply(Annotate(api.AnnotationPaused, "true"))
		s.restartReconciler()
		s.sessionJobs.Submitter.Open = func(context.Context, jar.Request) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader(oldJar)), nil
		}
		s.For(5 * time.Second)
		Expect(s.calls("/run")).To(BeZero())
		s.apply(Annotate(api.AnnotationPaused, "")).Until("the job", func() bool { return s.attempt().Durable > 0 })
	})

	It("runs on if the cluster's deletion, which waits for it, overtakes the upgrade", func(ctx SpecContext) {
		s := newSession(ctx).submit().untilJobCheckpointed()
		s.beginDraining().delete(&api.FlinkDeployment{}, Key.Name).For(10 * time.Second)
		Expect(s.jobReady().Reason).To(BeEquivalentTo(api.ReasonJobRunning))
	})
})

var _ = Describe("A session job's copy that the status does not have", func() {
	It("is cancelled while the recorded job runs", func(ctx SpecContext) {
		s := newSession(ctx).submit().untilJobCheckpointed()
		other := s.landCopy()
		s.Until("its end", func() bool { return len(other.IDs()) == 0 })
		Expect(s.job.Attempts()).To(HaveLen(1))
	})

	It("is cancelled before a start", func(ctx SpecContext) {
		s := newSession(ctx).submit(jarNamed(MissingJar))
		s.Until("its start", func() bool { return s.sessionJob().Status.Run.ID != "" })
		other := s.landCopy()
		s.Until("its end", func() bool { return len(other.IDs()) == 0 })
	})

	It("is left running if it is the only one, as its state may be the newest", func(ctx SpecContext) {
		s := newSession(ctx).submit().untilJobCheckpointed()
		other := s.change(Suspend).untilJobReason(api.ReasonJobSuspended).landCopy()
		s.change(Resume).untilJobReason(api.ReasonNoRestorePoint).For(5 * time.Second)
		Expect(other.IDs()).To(HaveLen(1))
		Expect(s.job.IDs()).To(BeEmpty())
	})
})
