package history

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/spent"
)

const (
	// MaxSpent is how many spent values a last status keeps.
	MaxSpent = 1000

	lastStatusKey = "status.json"
	// longestName leaves room in a ConfigMap's name for its prefix.
	longestName = 200
)

// LastStatus is what a deleted resource knew of its job's state. It is kept in a ConfigMap that has no owner.
type LastStatus struct {
	Version int `json:"version"`

	// Folder is the checkpoint folder that has its history, if it has one.
	Folder string `json:"folder,omitempty"`
	// Records has that of its last run. If that is tentative, the record of the state that it replaces may follow.
	Records []Record `json:"records"`
	// Newest is its newest state, if that is known without a search.
	Newest *v1beta1.RestorePoint `json:"newest,omitempty"`
	// Spent are the digests of the values that it had spent.
	Spent []string `json:"spent,omitempty"`

	// Fault is why the ConfigMap cannot be read, if it cannot. The rest is then empty.
	Fault error `json:"-"`
}

// ConfigMapName returns the name of the ConfigMap that has the last status under a resource's name, of any kind.
func ConfigMapName(resource v1beta1.Object) string {
	name := JobName(resource)
	if len(name) > longestName {
		name = fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	}
	return "holdfast-deleted-" + name
}

// ConfigMap returns the last status as a resource leaves it.
func (l LastStatus) ConfigMap(resource v1beta1.Object, now time.Time) *corev1.ConfigMap {
	l.Spent = l.Spent[:min(len(l.Spent), MaxSpent)]
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: resource.GetNamespace(), Name: ConfigMapName(resource),
			Labels:      map[string]string{v1beta1.LabelLastStatus: "true"},
			Annotations: map[string]string{v1beta1.AnnotationDeletedAt: now.UTC().Format(time.RFC3339)},
		},
		Data: map[string]string{lastStatusKey: string(encode(l))},
	}
}

// IsLastStatus tells a last status from a ConfigMap of the user's that has such a name.
func IsLastStatus(cm metav1.Object) bool { return cm.GetLabels()[v1beta1.LabelLastStatus] == "true" }

// DeletedAt returns when the resource went that has left a last status, if that is known.
func DeletedAt(cm metav1.Object) (_ time.Time, known bool) {
	at, err := time.Parse(time.RFC3339, cm.GetAnnotations()[v1beta1.AnnotationDeletedAt])
	return at, err == nil
}

// LastStatusIn is the inverse of [LastStatus.ConfigMap]. It returns nil for any other ConfigMap.
func LastStatusIn(cm *corev1.ConfigMap) *LastStatus {
	if !IsLastStatus(cm) {
		return nil
	}
	var l LastStatus
	err := decode([]byte(cm.Data[lastStatusKey]), &l, &l.Version)
	if err == nil {
		err = l.check()
	}
	if err != nil {
		return &LastStatus{Fault: fmt.Errorf("ConfigMap %s cannot be used: %w", cm.Name, err)}
	}
	return &l
}

func (l LastStatus) check() error {
	if len(l.Records) == 0 {
		return errors.New("it has no record")
	}
	err := checkPoint(l.Newest)
	for _, r := range l.Records {
		err = cmp.Or(err, r.Check())
	}
	return err
}

// Prior returns what the last status says by itself, with no search of storage. initial is the new
// resource's initialSavepointPath.
func (l LastStatus) Prior(initial string) v1beta1.PriorState {
	prior := v1beta1.PriorState{Newest: l.Newest, NotFound: l.Newest == nil}
	if len(l.Records) > 0 {
		last := l.Records[len(l.Records)-1]
		prior.JobID, prior.Time = last.JobID, last.Time
	}
	prior.Superseded = l.Newest != nil && initial != "" && flinkconf.SamePlace(initial, l.Newest.Path)
	return prior
}

// Where says in words where the job's newest state was at the deletion.
func (l LastStatus) Where() string {
	switch {
	case l.Fault != nil:
		return "state that is not known, as " + l.Fault.Error()
	case l.Newest != nil:
		return l.Newest.Path
	case len(l.Records[0].Folders) > 0:
		return "the highest chk-N under " + l.Records[0].Folders[0]
	default:
		return "the checkpoints of job " + string(l.Records[0].JobID)
	}
}

// HasSpentRestore reports whether the deleted resource had acted on the holdfast.dev/restore-from that a new one has.
func (l LastStatus) HasSpentRestore(resource metav1.Object) bool {
	written := plan.WrittenRestore(resource)
	return written != "" && slices.Contains(l.Spent, spent.Restores.Digest(written))
}
