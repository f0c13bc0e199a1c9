package annotation

import (
	"fmt"
	"strings"

	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// SkipsLookup reports whether the user has asked for this very resource to start without its history.
func SkipsLookup(j view.Job) bool {
	uid := strings.TrimSpace(j.Resource.GetAnnotations()[v1beta1.AnnotationSkipLookup])
	return uid != "" && uid == string(j.Resource.GetUID())
}

// SkipsFailedLookup is [SkipsLookup] once the look-up under way has failed. So the annotation does no
// harm if it stays after storage has come back.
func SkipsFailedLookup(j view.Job) bool { return SkipsLookup(j) && j.Record.Lookup.Failures.Count > 0 }

// SkipLookupCommand returns the command that asks for that.
func SkipLookupCommand(j view.Job) string {
	r := j.Resource
	return fmt.Sprintf("kubectl annotate --overwrite -n %s %s/%s %s=%s", r.GetNamespace(),
		strings.ToLower(v1beta1.KindOf(r)), r.GetName(), v1beta1.AnnotationSkipLookup, r.GetUID())
}
