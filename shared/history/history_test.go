package history_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/history"
)

func TestHistory(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "history")
}

var (
	orders = metav1.ObjectMeta{Namespace: "shop", Name: "orders"}
	side   = metav1.ObjectMeta{
		Name: "orders-green", Labels: map[string]string{v1beta1.LabelColor: string(v1beta1.Green)},
		Annotations: map[string]string{v1beta1.AnnotationRole: string(v1beta1.RoleActive)},
	}
)

var _ = DescribeTable("Each kind has a history of its own, and all share a last status",
	func(resource v1beta1.Object, name string) {
		Expect(history.NameOf(resource)).To(Equal(name))
		Expect(append(history.OtherKinds(resource), name)).
			To(ConsistOf("orders", "orders.sessionjob", "orders.bluegreen"))
		Expect(history.ConfigMapName(resource)).To(Equal("holdfast-deleted-orders"))
	},
	Entry("an application", &v1beta1.FlinkDeployment{ObjectMeta: orders}, "orders"),
	Entry("a session job", &v1beta1.FlinkSessionJob{ObjectMeta: orders}, "orders.sessionjob"),
	Entry("a side", &v1beta1.FlinkDeployment{ObjectMeta: side}, "orders.bluegreen"),
)

var _ = Describe("A last status", func() {
	const job = "a1b2c3d4e5f60718293a4b5c6d7e8f90"
	stored := func(last history.LastStatus) *corev1.ConfigMap {
		last.Version = history.Version
		last.Records = []history.Record{{Version: history.Version, Namespace: "shop", Name: "orders", JobID: job}}
		return last.ConfigMap(&v1beta1.FlinkDeployment{ObjectMeta: orders}, time.Unix(60, 0))
	}

	It("is stored in a form that later releases have to read", func() {
		cm := stored(history.LastStatus{
			Folder: "s3://state/a", Newest: &v1beta1.RestorePoint{Path: "s3://state/b"}, Spent: []string{"digest"},
		})
		Expect(cm.Labels).To(Equal(map[string]string{"holdfast.dev/last-status": "true"}))
		Expect(cm.Annotations).To(Equal(map[string]string{"holdfast.dev/deleted-at": "1970-01-01T00:01:00Z"}))
		Expect(cm.Data).To(HaveKeyWithValue("status.json", MatchJSON(`{"version": 1, "folder": "s3://state/a",
			"records": [{"version": 1, "namespace": "shop", "name": "orders", "jobId": "`+job+`"}],
			"newest": {"path": "s3://state/b"}, "spent": ["digest"]}`)))
		Expect(history.LastStatusIn(cm).Where()).To(Equal("s3://state/b"))
	})

	It("opens however many values had been spent", func() {
		cm := stored(history.LastStatus{Spent: strings.Fields(strings.Repeat("qjYz6pMqzs4P ", 50_000))})
		Expect(history.LastStatusIn(cm).Spent).To(HaveLen(history.MaxSpent))
	})

	It("has a valid name for the longest name of a resource", func() {
		long := &v1beta1.FlinkSessionJob{ObjectMeta: metav1.ObjectMeta{Name: strings.Repeat("a", 253)}}
		Expect(validation.IsDNS1123Subdomain(history.ConfigMapName(long))).To(BeEmpty())
	})

	DescribeTable("stands for state that is not known, if it is", func(text, fault string) {
		cm := stored(history.LastStatus{})
		cm.Data["status.json"] = text
		last := history.LastStatusIn(cm)
		Expect(last.Where()).To(ContainSubstring(fault))
		Expect(last.Prior("").NotFound).To(BeTrue())
	},
		Entry("cut short", `{"version": 1`, "damaged"),
		Entry("of a later release", `{"version": 2}`, "newer release"),
		Entry("without a record", `{"version": 1}`, "no record"),
		Entry("without a job", `{"version": 1, "records": [{}]}`, "job id"),
	)
})
