package cluster

import (
	"context"
	"os"

	"github.com/holdfast-operator/holdfast/e2e/rig/apache"
)

// StartApache starts the Apache operator for one namespace, at a brisk pace, and does not wait for it.
func (r *Rig) StartApache(ctx context.Context, namespace string) (*apache.Operator, error) {
	return apache.Start(ctx, apache.Options{
		Command: os.Getenv(apache.Variable), Client: r.client, Kubeconfig: r.kubeconfig, Namespace: namespace,
		Settings: []string{
			"kubernetes.operator.watched.namespaces: " + namespace,
			"kubernetes.operator.reconcile.interval: 3 s",
			"kubernetes.operator.observer.progress-check.interval: 2 s",
			"kubernetes.operator.observer.rest-ready.delay: 2 s",
			"kubernetes.operator.rate-limiter.limit: 0",
		},
	})
}
