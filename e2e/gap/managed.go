package main

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/e2e/rig/cluster"
)

// managed is a FlinkDeployment, which Holdfast upgrades.
type managed struct {
	client   client.Client
	resource *unstructured.Unstructured
}

func startManaged(ctx context.Context, site *cluster.Rig) (*managed, error) {
	m := &managed{site.Client(), site.Counter(managedJob, flink)}
	if err := unstructured.SetNestedField(m.resource.Object, string(corev1.PullIfNotPresent), "spec",
		"imagePullPolicy"); err != nil {
		return nil, err
	}
	return m, m.client.Create(ctx, m.resource)
}

func (*managed) key() client.ObjectKey { return managedJob }

func (m *managed) upgrade(ctx context.Context, image string) error {
	return m.client.Patch(ctx, m.resource,
		client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"image":%q}}`, image)))
}

// idle waits for the restore guard and for the run's record in storage.
func (m *managed) idle(ctx context.Context) (bool, error) {
	if err := m.client.Get(ctx, managedJob, m.resource); err != nil {
		return false, err
	}
	guarded, _, _ := unstructured.NestedBool(m.resource.Object, "status", "run", "guarded")
	recorded, _, _ := unstructured.NestedString(m.resource.Object, "status", "history", "recorded")
	return guarded && recorded != "", nil
}

// restarted is that job with the plugin on or off. Its image stays.
type restarted struct {
	*managed
	plugin bool
}

func (r restarted) upgrade(ctx context.Context, _ string) error {
	return r.client.Patch(ctx, r.resource, client.RawPatch(types.MergePatchType, fmt.Appendf(nil,
		`{"spec":{"restartNonce":%d,"flinkConfiguration":{"kubernetes.operator.holdfast.plugin.enabled":"%t"}}}`,
		time.Now().Unix(), r.plugin)))
}
