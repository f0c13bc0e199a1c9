package facts

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/rules"
)

// Referent reads the resource that another refers to. An error says why it is unreadable.
func Referent(ctx context.Context, live client.Reader, namespace string, ref rules.Reference) (rules.Referent, error) {
	if len(content.IsPathSegmentName(ref.Name)) > 0 {
		return rules.Referent{Missing: true}, nil // No resource can have that name.
	}
	obj, _ := v1beta1.New(ref.Kind)
	switch err := live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, obj); {
	case err == nil:
		return rules.Referent{Object: obj}, nil
	case apierrors.IsNotFound(err):
		return rules.Referent{Missing: true}, nil
	default:
		return rules.Referent{Unreadable: true}, err
	}
}
