package observe

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// Sides returns the FlinkDeployments that have the names of a resource's sides.
func Sides(ctx context.Context, r client.Reader, bg *v1beta1.FlinkBlueGreenDeployment) (map[v1beta1.Color]*v1beta1.FlinkDeployment, error) {
	sides := map[v1beta1.Color]*v1beta1.FlinkDeployment{}
	for _, color := range []v1beta1.Color{v1beta1.Blue, v1beta1.Green} {
		side := &v1beta1.FlinkDeployment{}
		switch err := r.Get(ctx, client.ObjectKey{Namespace: bg.Namespace, Name: color.SideOf(bg)}, side); {
		case err == nil:
			sides[color] = side
		case !apierrors.IsNotFound(err):
			return nil, fmt.Errorf("reading the side %s: %w", color.SideOf(bg), err)
		}
	}
	return sides, nil
}

// SwitchSnapshot returns the snapshot that a resource's switch names, or nil.
func SwitchSnapshot(ctx context.Context, r client.Reader, bg *v1beta1.FlinkBlueGreenDeployment) (snapshot *v1beta1.FlinkStateSnapshot, err error) {
	if sw := bg.Status.Switch; sw != nil && sw.Snapshot != "" {
		snapshot = &v1beta1.FlinkStateSnapshot{}
		if err = r.Get(ctx, client.ObjectKey{Namespace: bg.Namespace, Name: sw.Snapshot}, snapshot); err != nil {
			return nil, client.IgnoreNotFound(fmt.Errorf("reading the switch's snapshot: %w", err))
		}
	}
	return snapshot, nil
}

// IsStandby reports whether the subject is a side of a FlinkBlueGreenDeployment, and not the active one.
func (s Subject) IsStandby() bool {
	role, _ := v1beta1.RoleOf(s.Resource)
	return role == v1beta1.RoleStandby
}
