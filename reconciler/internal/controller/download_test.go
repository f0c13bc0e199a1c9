package controller_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/jar/fetch"
	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/jar/submit"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// All passes run on one goroutine here, so any one of them that waited for a download would hang the spec.
var _ = DescribeTable(
	"Jars from a server that trickles hold up no pass, and each ends with an error on its own resource",
	func(ctx SpecContext, timeout, cause string, floods bool) {
		const jobs = 5
		var downloads atomic.Int64
		flood := make(chan struct{})
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, "P")
			w.(http.Flusher).Flush()
			downloads.Add(1)
			select {
			case <-flood:
				_, _ = w.Write(make([]byte, 2048))
			case <-r.Context().Done():
			}
		}))
		DeferCleanup(server.Close)

		s := newSession(ctx, shortGrace)
		config, err := settings.New(flinkconf.Config{
			settings.Prefix + "user.artifacts.allowed-schemes":           "http",
			settings.Prefix + "user.artifacts.disallow-restricted-hosts": "false",
			settings.Prefix + "holdfast.artifacts.max-size":              "1 kb",
			settings.Prefix + "holdfast.artifacts.timeout":               timeout,
		})
		Expect(err).NotTo(HaveOccurred())
		s.sessionJobs.Settings, s.sessionJobs.HTTP, s.sessionJobs.Submitter = config, s.HTTP, &submit.Runner{
			Open: fetch.Fetcher{}.Open, Clock: s.Clock,
		}
		for i := range jobs {
			Expect(s.Client.Create(ctx, &api.FlinkSessionJob{
				ObjectMeta: metav1.ObjectMeta{Namespace: Key.Namespace, Name: fmt.Sprint("job-", i)},
				Spec: api.FlinkSessionJobSpec{DeploymentName: Key.Name, Job: &api.JobSpec{JarURI: server.URL +
					"/job.jar", Parallelism: new(int64(1)), UpgradeMode: Stateless}},
			})).To(Succeed())
		}
		all := func() []api.FlinkSessionJob {
			var list api.FlinkSessionJobList
			Expect(s.Client.List(ctx, &list)).To(Succeed())
			return list.Items
		}
		s.alongside = func() {
			for _, job := range all() {
				Expect(s.sessionJobs.Reconcile(ctx,
					reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&job)})).Error().NotTo(HaveOccurred())
			}
		}
		s.untilReason(api.ReasonClusterReady).For(3 * time.Second)
		if floods {
			Eventually(downloads.Load).WithTimeout(time.Minute).Should(BeEquivalentTo(jobs))
		}

		s.apply(holdfast("job.restart.failed", "true")).tick()
		Expect(s.get().Status.Deployed.Generation).To(BeEquivalentTo(2))

		if floods {
			close(flood)
		}
		Eventually(func() []api.FlinkSessionJob { s.tick(); return all() }).WithTimeout(time.Minute).
			Should(HaveEach(HaveField("Status.Error", ContainSubstring(cause))))
		Expect(s.jars()).To(BeEmpty())
	},
	Entry("at the size limit", "1 h", "the limit is 1024 bytes", true),
	Entry("at the time limit", "20 ms", "within the limit of 20ms", false),
)
