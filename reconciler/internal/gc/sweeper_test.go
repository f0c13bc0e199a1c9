package gc_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache/informertest"

	"github.com/holdfast-operator/holdfast/reconciler/internal/gc"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/facts"
)

func ownedBy(uid types.UID, o *object) *object {
	o.OwnerReferences = []metav1.OwnerReference{{UID: uid}}
	return o
}

func terminating(o *object) *object {
	o.DeletionTimestamp = new(metav1.Now())
	return o
}

var _ = Describe("The sweep", func() {
	It("removes HA data under each of its names, and helper pods, when the grace period ends", func() {
		left := []*object{ownedBy(dead, helper()), newObject("Pod", "counter-lookup", stamp,
			v1beta1.LabelHelper+"="+v1beta1.HelperLookup)}
		for _, name := range slices.Concat(facts.ClusterHAConfigMaps("counter"),
			facts.JobHAConfigMaps("counter", "0123456789abcdef0123456789abcdef")) {
			left = append(left, newObject("ConfigMap", name, stamp, isHA))
		}
		w := newWorld(left...).sweepAfter(0).sweepAfter(grace - time.Second)
		Expect(w.objects).To(HaveLen(len(left)))
		Expect(w.log).To(logged("Passed over", left[0], "lasts until 1970-01-01T01:00:00Z"))

		Expect(w.sweepAfter(time.Second).objects).To(BeEmpty())
		for _, o := range left {
			Expect(w.log).To(logged("Removed", o, dead))
		}
	})

	It("removes the last status of a deleted resource after 30 days", func() {
		last := newObject("ConfigMap", "holdfast-deleted-counter", v1beta1.LabelLastStatus+"=true")
		last.Annotations = map[string]string{v1beta1.AnnotationDeletedAt: "1970-01-01T00:00:00Z"}
		w := newWorld(last).sweepAfter(30*24*time.Hour - grace).outlastGrace()
		Expect(w.objects).To(HaveLen(1))
		Expect(w.sweepAfter(time.Second).outlastGrace().objects).To(BeEmpty())
	})

	DescribeTable("is not held up by",
		func(other *object) { Expect(newWorld(haData(), other).outlastGrace().objects).To(ConsistOf(other)) },
		Entry("a resource of that name in another namespace", in("ads", resource("counter", "other"))),
		Entry("a resource with a longer name", resource("counter-v2", "other")),
		Entry("its JobManager", newObject("Pod", "counter-v2-5d8f7c9b6-x2x4z", "app=counter-v2")),
		Entry("its TaskManager", newObject("Pod", "counter-v2-taskmanager-1-1", "app=counter-v2")),
	)

	DescribeTable("leaves, and says why,",
		func(o *object, reason string, others ...*object) {
			w := newWorld(o).put(others...).set("label.selector", "operator=this").outlastGrace()
			Expect(w.has(o)).To(BeTrue())
			Expect(w.log).To(logged("Passed over", o, reason))
		},
		Entry("HA data whose name a new resource has, outside the selector", haData(), "FlinkDeployment counter",
			resource("counter", "new")),
		Entry("the same with its label app edited", haData("app=x"), "FlinkDeployment counter",
			resource("counter", "new")),
		Entry("the same while that resource is being deleted", haData(), "FlinkDeployment counter",
			terminating(resource("counter", "new"))),
		Entry("HA data with a Deployment", haData(), "Deployment counter", newObject("Deployment", "counter")),
		Entry("HA data with a pod that has Flink's label", haData(), "Pod p", newObject("Pod", "p", "app=counter")),
		Entry("HA data with a pod that has the stamp", haData(), "Pod p", newObject("Pod", "p", stamp)),
		Entry("HA data with a JobManager that has no labels", haData(), "x2x4z",
			newObject("Pod", "counter-5d8f7c9b6-x2x4z")),
		Entry("HA data with a TaskManager that has none", haData(), "taskmanager",
			terminating(newObject("Pod", "counter-taskmanager-2-11"))),
		Entry("HA data with a standalone cluster's TaskManagers", haData(), "Deployment counter-taskmanager",
			newObject("Deployment", "counter-taskmanager")),
		Entry("HA data with one of them that has no labels", haData(), "x2x4z",
			newObject("Pod", "counter-taskmanager-5d8f7c9b6-x2x4z")),
		Entry("the same with its name cut short", haData(), "x2x4z", newObject("Pod", "counter-taskmanager-x2x4z")),
		Entry("HA data with an empty stamp", haData(v1beta1.LabelOwnerUID+"="), "is empty"),
		Entry("HA data that someone has adopted", ownedBy("other", haData()), "another owner"),
		Entry("a copy of HA data", newObject("ConfigMap", "counter-cluster-config-map-backup", stamp, isHA),
			"not named like HA data"),
		Entry("a pod of Flink's with a helper's label", helper("type="+v1beta1.TypeNative),
			"not labelled like a helper"),
		Entry("the same in standalone mode", helper("type="+v1beta1.TypeStandalone), "not labelled like a helper"),
		Entry("a helper of an unknown kind", helper(v1beta1.LabelHelper+"=other"), "not labelled like a helper"),
		Entry("a helper whose stamp was edited", ownedBy("live", helper()), "another owner",
			resource("counter", "live")),
	)

	DescribeTable("leaves, with no word of it,",
		func(objects ...*object) {
			w := newWorld(objects...).outlastGrace()
			Expect(w.objects).To(HaveLen(len(objects)))
			Expect(w.log).To(ConsistOf(ContainSubstring(`"Swept"`)))
		},
		Entry("what a live resource has", haData(), helper(), resource("counter", dead)),
		Entry("HA data with no stamp", newObject("ConfigMap", "counter-cluster-config-map", isHA, "app=counter")),
		Entry("a stamped ConfigMap that is not HA data",
			newObject("ConfigMap", "flink-config-a-dispatcher-leader", stamp)),
		Entry("a stamped pod that is no helper", newObject("Pod", "counter-taskmanager-1-1", stamp)),
		Entry("what is being deleted already", terminating(haData())),
	)

	It("removes an earlier resource's helper, though its cluster runs on and a new one has the name", func() {
		w := newWorld(helper(), newObject("Deployment", "counter", stamp), resource("counter", "new"))
		Expect(w.outlastGrace().has(helper())).To(BeFalse())
	})

	DescribeTable("starts the grace period again after",
		func(interrupt func(*world, *object)) {
			o := haData()
			w := newWorld(o).sweepAfter(0)
			interrupt(w, o)
			Expect(w.sweepAfter(grace).has(o)).To(BeTrue())
			Expect(w.sweepAfter(grace).has(o)).To(BeFalse())
		},
		Entry("a write, such as a lease's renewal", func(w *world, o *object) { w.put(o) }),
		Entry("a change of leader", func(w *world, _ *object) { w.elect() }),
		Entry("a resource that came and went", func(w *world, _ *object) {
			w.put(resource("counter", "new")).sweepAfter(time.Minute).remove(resource("counter", "new"))
		}),
	)

	DescribeTable("leaves HA data if, at the last moment,",
		func(request string, happen func(*world, *object)) {
			o := haData()
			w := newWorld(o).sweepAfter(0)
			w.before = func(r string) error {
				if r == request {
					happen(w, o)
				}
				return nil
			}
			Expect(w.sweepAfter(grace).has(o)).To(BeTrue())
			Expect(w.log).To(logged("Passed over", o, ""))
		},
		Entry("a resource takes its name", "list Deployment", func(w *world, _ *object) {
			w.put(resource("counter", "new"))
		}),
		Entry("a Deployment does", "get Deployment", func(w *world, _ *object) {
			w.put(newObject("Deployment", "counter"))
		}),
		Entry("it is written to", "delete ConfigMap", func(w *world, o *object) { w.put(o) }),
		Entry("it is another object", "delete ConfigMap", func(w *world, o *object) {
			w.objects[id(o.Kind, o.Namespace, o.Name)].UID = "new"
		}),
	)

	It("removes nothing if any one request fails, says so, and catches up later", func() {
		clean := newWorld(haData()).outlastGrace()
		Expect(clean.objects).To(BeEmpty())
		Expect(clean.tally).To(Equal(gc.Tally{Removed: 1}))
		for n, request := range clean.requests {
			w := newWorld(haData()).sweepAfter(0)
			w.before = func(string) error {
				if len(w.requests) == n+1 {
					return errors.New("etcd is down")
				}
				return nil
			}
			Expect(w.sweepAfter(grace).objects).To(HaveLen(1), request)
			Expect(w.log).To(ContainElement(ContainSubstring("etcd is down")), request)
			Expect(w.tally).To(And(HaveField("Failed", true), HaveField("Removed", 0)), request)
			w.before = nil
			Expect(w.outlastGrace().objects).To(BeEmpty(), request)
		}
	})

	It("only reports while it is told to", func() {
		w := newWorld(haData()).set("holdfast.gc.report-only", "true").set("holdfast.gc.grace-period", "2 h").
			outlastGrace()
		Expect(w.log).NotTo(logged("Would remove", haData(), ""))
		Expect(w.sweepAfter(grace).log).To(logged("Would remove", haData(), dead))
		Expect(w.objects).To(HaveLen(1))
		Expect(w.set("holdfast.gc.report-only", "false").sweepAfter(0).objects).To(BeEmpty())
	})

	It("keeps to the watched namespaces, and goes on past one that it cannot read", func() {
		w := newWorld(in("ads", haData()), haData(), in("other", haData())).set("watched.namespaces", "ads,jobs")
		w.before = func(string) error {
			if len(w.requests) == 1 {
				return errors.New("forbidden")
			}
			return nil
		}
		Expect(w.outlastGrace().objects).To(ConsistOf(HaveField("Namespace", "ads"), HaveField("Namespace", "other")))
	})

	It("makes a request for each page of a fleet, and none for each job", func() {
		const fleet = 1200
		w := newWorld()
		for i := range fleet {
			name := fmt.Sprint("job-", i)
			w.put(resource(name, types.UID(name)),
				newObject("ConfigMap", name+"-cluster-config-map", v1beta1.LabelOwnerUID+"="+name, isHA))
		}
		Expect(w.outlastGrace().objects).To(HaveLen(2 * fleet))
		Expect(w.requests).To(HaveLen(1 + 3 + 1 + 3))
		Expect(w.log).To(ConsistOf(ContainSubstring(`"inUse"=1200`)))
	})

	It("makes no request while all is in use, until a resource goes or a day has passed", func(ctx SpecContext) {
		w, informers := newWorld(haData(), resource("counter", dead)),
			&informertest.FakeInformers{Scheme: runtime.NewScheme()}
		Expect(v1beta1.AddToScheme(informers.Scheme)).To(Succeed())
		Expect(w.sweeper.Watch(ctx, informers)).To(Succeed())
		running, stop := context.WithCancel(ctx)
		done := make(chan error)
		go func() { done <- w.sweeper.Start(running) }()
		requestsAfter := func(d time.Duration) []string {
			Eventually(ctx, w.clock.HasWaiters).Should(BeTrue())
			w.requests = nil
			w.clock.Step(d)
			Eventually(ctx, w.clock.HasWaiters).Should(BeTrue())
			return w.requests
		}

		Expect(requestsAfter(time.Hour)).NotTo(BeEmpty())
		Expect(requestsAfter(23 * time.Hour)).To(BeEmpty())
		Expect(requestsAfter(time.Hour)).NotTo(BeEmpty())
		Expect(requestsAfter(time.Hour)).To(BeEmpty())

		resources, err := informers.FakeInformerFor(ctx, &v1beta1.FlinkDeployment{})
		Expect(err).NotTo(HaveOccurred())
		delete(w.objects, id(v1beta1.KindFlinkDeployment, "jobs", "counter"))
		resources.Delete(&v1beta1.FlinkDeployment{})
		Expect(requestsAfter(time.Hour)).NotTo(BeEmpty())
		Expect(requestsAfter(grace)).NotTo(BeEmpty())
		Expect(w.objects).To(BeEmpty())
		stop()
		Eventually(ctx, done).Should(Receive(Succeed()))
	}, SpecTimeout(time.Minute))

	It("runs on the leader alone, at each interval, until it is stopped", func(ctx SpecContext) {
		w := newWorld(haData()).set("holdfast.gc.interval", "2 h")
		Expect(w.sweeper.NeedLeaderElection()).To(BeTrue())
		running, stop := context.WithCancel(ctx)
		done := make(chan error)
		go func() { done <- w.sweeper.Start(running) }()

		for _, left := range []int{1, 1, 1, 1, 0} { // The sweeps are at the second hour and the fourth.
			Eventually(ctx, w.clock.HasWaiters).Should(BeTrue())
			Expect(w.objects).To(HaveLen(left))
			w.clock.Step(time.Hour)
		}
		stop()
		Eventually(ctx, done).Should(Receive(Succeed()))
	}, SpecTimeout(time.Minute))
})
