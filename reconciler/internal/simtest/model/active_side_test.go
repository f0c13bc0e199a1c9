package model_test

import (
	"net/http"
	"net/http/httputil"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	"github.com/holdfast-operator/holdfast/reconciler/internal/controller"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

func label(name, value string) Edit {
	return func(fd *api.FlinkDeployment) { metav1.SetMetaDataLabel(&fd.ObjectMeta, name, value) }
}

var onGreen = inOrder(onBlue(), applies(Image(NewImage)), activeIs(api.Green))

// asApacheLeftIt takes all of Holdfast's labels and annotations off the parent and its sides.
func asApacheLeftIt(state api.BlueGreenState, job api.FlinkJobState) func(*world) {
	return func(w *world) {
		for color := range w.pair.sides {
			w.pair.editSide(color, func(fd *api.FlinkDeployment) {
				fd.Labels, fd.Annotations = map[string]string{api.LabelColor: string(color)}, nil
				fd.OwnerReferences[0].Controller = nil
			})
		}
		w.pair.editStatus(func(s *api.FlinkBlueGreenDeploymentStatus) {
			*s = api.FlinkBlueGreenDeploymentStatus{BlueGreenState: state, JobStatus: api.JobStatus{
				State: job,
			}, LastReconciledSpec: record.EncodeBlueGreen(&w.pair.parent.Spec)}
		})
		w.reconciler.wake()
	}
}

// stopSpy keeps the requests to stop a job.
type stopSpy struct {
	http.RoundTripper
	bodies []string
}

func (s *stopSpy) RoundTrip(r *http.Request) (*http.Response, error) {
	if strings.HasSuffix(r.URL.Path, "/stop") {
		dump, err := httputil.DumpRequest(r, true)
		Expect(err).NotTo(HaveOccurred())
		s.bodies = append(s.bodies, string(dump))
	}
	return s.RoundTripper.RoundTrip(r)
}

var _ = Describe("The active side of a blue/green deployment", Label("bluegreen"), func() {
	It("is held for a redeploy from a mistyped path while it is suspended, until a new nonce corrects that", func() {
		told(onBlue(), applies(Suspend), func(w *world) {
			w.apply(redeploy("s3://state/savepoint-typo"))
			w.awaitReason(api.ReasonPreflightFailed)
			Expect(w.describe()).To(ContainSubstring("set a new savepointRedeployNonce"))
			w.audit.allowStartFrom(w.oldSavepoint())
			w.apply(redeploy(w.oldSavepoint()), Resume)
			w.Await("the job at its spec", w.arrived)
		})
	})

	It("costs no call at rest but its own", func() {
		told(onGreen, func(w *world) {
			w.Wire.Faults = append(w.Wire.Faults, func(c Call) (Fate, func()) {
				Expect(c.Write || c.Name == Key.Name).To(BeFalse(), "%s", c)
				return Answered, nil
			})
			w.reconciler.wake()
			w.Wait(2*time.Minute, "for the calls of a job at rest")
		})
	})

	It("is reconciled again after a pass that a stale cache has cut short", func() {
		told(onBlue(), func(w *world) {
			w.quiesce()
			w.pair.editStatus(func(s *api.FlinkBlueGreenDeploymentStatus) { s.Conditions = nil })
			Expect(w.Within(time.Minute, w.arrived)).To(BeTrue())
		})
	})

	It("takes an edit that restarts nothing, a suspend and a resume by itself", func() {
		told(onGreen, gapless(applies(Mode(LastState))), applies(Suspend), func(w *world) {
			Expect(w.pair.parent.Status.JobStatus.State).To(Equal(api.JobSuspended))
		}, applies(Image("counter:3")), applies(Resume), activeIs(api.Green), func(w *world) {
			Expect(w.heard("SwitchStarted")).To(Equal(1))
		})
	})

	It("is suspended even while the spec is held", func() {
		told(onBlue(), func(w *world) {
			w.apply(Mode(Stateless), Suspend)
			w.Await("the suspend", func() bool { return w.resource.Status.LifecycleState == api.LifecycleSuspended })
			Expect(w.reason()).To(Equal(api.ReasonSpecRefused))
			Expect(w.resource.Spec.Job.UpgradeMode).To(Equal(Savepoint))
		})
	})

	It("goes stateless with holdfast.dev/allow, which is then spent", func() {
		told(onBlue(), applies(Mode(Stateless), Annotate(api.AnnotationAllow, "state-discarded test")), applies(
			Mode(Savepoint)), applies(Image(NewImage)), func(w *world) {
			w.apply(Mode(Stateless))
			w.awaitReason(api.ReasonSpecRefused)
		})
	})

	It("is waited for through a fault that passes", func() {
		told(onBlue(), func(w *world) {
			w.pair.trouble(api.Blue, model.Faults{TasksFail: true})
			w.awaitReason(api.ReasonJobNotRunning)
			w.apply(Image(NewImage))
			w.Wait(10*time.Second, "for the switch to begin")
			w.pair.trouble(api.Blue, model.Faults{})
		}, applies(), activeIs(api.Green))
	})

	DescribeTable("is upgraded in place", func(prepare func(*world)) {
		told(prepare, applies(Image(NewImage)), activeIs(api.Blue), func(w *world) {
			Expect(w.heard("UpgradedInPlace")).To(Equal(1))
		})
	},
		Entry("if it has failed",
			inOrder(onBlue(), func(w *world) { w.must(w.job.Fail(ctx, "boom")); w.awaitReason(api.ReasonJobFailed) })),
		Entry("if it has never run", inOrder(twoSided, func(w *world) {
			w.apply(Image("counter:missing"))
			w.Wait(10*time.Second, "for the first start to be tried")
		})),
		Entry("if there is no folder for a savepoint", onBlue(Mode(LastState), Option(savepointDir, ""))),
		Entry("if two sides would write their checkpoints to one folder",
			onBlue(Option("execution.checkpointing.create-subdir", "false"))),
		Entry("also by that option's old name", onBlue(Option("state.checkpoints.create-subdir", "false"))),
	)

	It("is not drained when it retires, since its windows stay open on the new side", func() {
		told(onBlue(Option("kubernetes.operator.job.savepoint-on-deletion", "true"),
			Option("kubernetes.operator.job.drain-on-savepoint-deletion", "true")), func(w *world) {
			jobManagers := w.reconciler.controllers[api.KindFlinkDeployment].(*controller.Jobs).HTTP
			spy := &stopSpy{RoundTripper: jobManagers.Transport}
			jobManagers.Transport = spy
			applies(Image(NewImage))(w)
			w.pair.deleteParent(metav1.DeletePropagationBackground)
			Expect(spy.bodies).
				To(HaveExactElements(Not(ContainSubstring(`"drain":true`)), ContainSubstring(`"drain":true`)))
		})
	})

	It("is put back after an edit by hand", func() {
		told(onGreen, func(w *world) {
			w.pair.editSide(api.Green, Image("counter:by-hand"))
			w.Advance(tick)
		}, applies(), func(w *world) {
			Expect(w.resource.Spec.Image).To(Equal(NewImage))
			Expect(w.heard("Warning SideRestored")).To(Equal(1))
		})
	})

	carriesOnAfterDeletion := func(w *world) {
		uid := w.resource.UID
		w.pair.deleteSide(api.Green)
		w.Await("another", func() bool { return w.resource != nil && w.resource.UID != uid && w.arrived() })
		attempts := w.job.Attempts()
		Expect(attempts[1].First).To(Equal(attempts[0].Durable + 1))
	}

	It("carries on from its newest state after a deletion by hand", func() { told(onGreen, carriesOnAfterDeletion) })

	It("carries on from its last status after a deletion by hand, if its state cannot be searched for", func() {
		told(func(w *world) { w.reconciler.searchImage = "" }, onGreen, carriesOnAfterDeletion)
	})

	It("leaves its state for a parent that is pruned and comes back, whichever side it was", func() {
		told(onGreen, func(w *world) {
			w.Wait(time.Minute, "for the switch to settle")
			w.pair.deleteParent(metav1.DeletePropagationBackground)
			Expect(w.pair.backend()).To(BeEmpty())
			w.apply()
			w.awaitReason(api.ReasonPriorStateFound)
			w.pair.editSide(api.Blue, Annotate(api.AnnotationRestoreFrom, "latest"))
		}, applies(), func(w *world) {
			Expect(w.job.Attempts()[1].First).To(Equal(w.pair.jobs[api.Green].Attempts()[0].Durable + 1))
		})
	})

	It("is found again by a parent that comes back with no status", func() {
		told(onGreen,
			untouched(inOrder(func(w *world) { w.pair.deleteParent(metav1.DeletePropagationOrphan) }, applies())),
			activeIs(api.Green))
	})

	It("has the labels of its reconciler's shard, and no others of its parent's", func() {
		sharded, err := settings.New(map[flinkconf.Key]string{"kubernetes.operator.label.selector": "shard=a"})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(func(was *settings.Settings) { defaults = was }, defaults)
		defaults = sharded
		told(onBlue(label("shard", "a"),
			label("app.kubernetes.io/instance", "x")), applies(Image(NewImage)), activeIs(api.Green), func(w *world) {
			Expect(w.resource.Labels).
				To(And(HaveKeyWithValue("shard", "a"), Not(HaveKey("app.kubernetes.io/instance"))))
		})
	})

	It("is started for a resource that was stored as not supported", func() {
		told(twoSided, func(w *world) {
			w.apply()
			w.pair.editStatus(func(s *api.FlinkBlueGreenDeploymentStatus) {
				s.ObservedGeneration, s.Error = 1, "not supported yet"
				for name, status := range map[string]metav1.ConditionStatus{
					api.ConditionReady: "False", api.ConditionStalled: "True",
				} {
					s.Conditions = append(s.Conditions,
						metav1.Condition{Type: name, Status: status, Reason: string(
							api.ReasonNotSupportedYet), ObservedGeneration: 1})
				}
			})
		}, applies(), activeIs(api.Blue))
	})

	Describe("of the Apache operator", func() {
		adopt := label(api.LabelAdopt, "true")

		It("is left alone until it opts in, and is then taken over untouched", func() {
			told(onGreen, untouched(inOrder(asApacheLeftIt(api.ActiveGreen, api.JobRunning), func(w *world) {
				version := w.pair.parent.ResourceVersion
				w.Wait(2*time.Minute, "for any write to show")
				Expect(w.pair.parent.ResourceVersion).To(Equal(version))
				Expect(w.pair.sides[api.Green].Labels).To(HaveLen(1))
			}, applies(adopt))), func(w *world) {
				Expect(w.resource.Labels).To(HaveKey(api.LabelAdopt))
			}, gapless(applies(Image("counter:3"))), activeIs(api.Blue))
		})

		It("is left alone if that operator has only just created it", func() {
			told(onBlue(), asApacheLeftIt(api.TransitioningToGreen, api.JobReconciling), func(w *world) {
				side := counter()
				side.Name, side.Labels, side.OwnerReferences = "counter-green",
					map[string]string{api.LabelColor: "GREEN"}, w.pair.sides[api.Blue].OwnerReferences
				w.must(w.Client.Create(ctx, side))
				w.Wait(time.Minute, "for any reconcile to show")
				Expect(w.pair.sides[api.Green].Status.Conditions).To(BeEmpty())
			})
		})

		It("has a switch that was under way made afresh", func() {
			told(onBlue(), gapless(inOrder(midSwitch, asApacheLeftIt(api.TransitioningToGreen, api.JobReconciling),
				func(w *world) { w.apply(adopt) }, arrives)),
				activeIs(api.Green), func(w *world) { Expect(w.Savepoints()).To(HaveLen(2)) })
		})

		It("is the new one, if that operator had deleted the old", func() {
			told(onGreen, untouched(inOrder(asApacheLeftIt(api.TransitioningToGreen, api.JobReconciling),
				applies(adopt))), activeIs(api.Green))
		})

		It("loses the side that an abort left, and the spec stays given up", func() {
			told(onBlue(), untouched(inOrder(midSwitch, asApacheLeftIt(api.ActiveBlue, api.JobFailing), func(w *world) {
				w.pair.editSide(api.Green, Suspend)
				w.apply(adopt)
				w.Await("the abort", func() bool { return w.reason() == api.ReasonAborted && w.pair.single() })
			})))
		})

		It("is handed back with its parent", func() {
			told(onGreen, gapless(func(w *world) {
				w.apply(Annotate(api.AnnotationHandBack, "true"))
				w.Await("the hand-back", func() bool {
					return record.ForeignBlueGreen(&w.pair.parent.Status) && record.Foreign(w.pair.sides[api.Green])
				})
				Expect(w.pair.parent.Status).
					To(And(HaveField("BlueGreenState", api.ActiveGreen), HaveField("Conditions", BeEmpty())))
			}), gapless(applies(Annotate(api.AnnotationHandBack, ""), adopt)), activeIs(api.Green))
		})
	})
})
