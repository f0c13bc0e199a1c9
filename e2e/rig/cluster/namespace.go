package cluster

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ours is the label of the namespaces that the rig made, and so may delete.
const ours = "holdfast.dev/e2e"

// CreateNamespace implements [rig.Rig].
func (r *Rig) CreateNamespace(ctx context.Context, name string) error {
	if err := r.ReplaceNamespace(ctx, name); err != nil {
		return err
	}
	return r.Storage().reset(ctx, name)
}

// ReplaceNamespace makes a namespace afresh, and leaves its storage as it is. To its jobs, that is a new cluster.
func (r *Rig) ReplaceNamespace(ctx context.Context, name string) error {
	if err := r.deleteLeftover(ctx, name); err != nil {
		return err
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{ours: "true"}}}
	if err := r.client.Create(ctx, namespace); err != nil {
		return fmt.Errorf("creating namespace %s: %w", name, err)
	}
	// The account comes from the chart, so that real Flink shows its Role to be enough.
	account, err := r.helm(ctx, "template", release, r.chart(), "--show-only", "templates/job-rbac.yaml",
		"--set-string", "jobServiceAccount.namespaces[0]="+name)
	if err != nil {
		return err
	}
	_, err = r.Kubectl().Run(ctx, account, "create", "--filename", "-")
	return err
}

func (r *Rig) deleteLeftover(ctx context.Context, name string) error {
	var namespace corev1.Namespace
	if err := r.client.Get(ctx, client.ObjectKey{Name: name}, &namespace); err != nil {
		return client.IgnoreNotFound(err)
	}
	if !metav1.HasLabel(namespace.ObjectMeta, ours) {
		return fmt.Errorf("namespace %s exists and is not from an earlier test run: use a throwaway cluster", name)
	}
	_, err := r.Kubectl().Run(ctx, nil, "delete", "namespace", name, "--ignore-not-found", "--timeout",
		waitLimit.String())
	return err
}
