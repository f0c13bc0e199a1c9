package review

import (
	"context"
	"strings"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/history"
	"github.com/holdfast-operator/holdfast/shared/plan"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/rules"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// Offline is a set of manifests and no cluster. The previous manifest counts as deployed and
// healthy, with HA data if HA was on. What the manifests lack may well exist, and is not reported.
func Offline(manifests []v1beta1.Object) World { return WithManifests(offline{}, manifests) }

type offline struct{}

func (offline) record(_ context.Context, previous v1beta1.Object, spec *settings.Resolved) (record.Record, error) {
	if spec == nil || v1beta1.IsCanary(previous) {
		return record.Record{}, nil
	}
	r := record.Record{
		Stable: true, Run: v1beta1.Run{Ran: true, MayHaveRun: true},
		Job: v1beta1.JobStatus{State: v1beta1.JobRunning}, JobManager: v1beta1.JobManagerReady,
		State: v1beta1.State{Progress: v1beta1.ProgressCheckpointed, WrittenBy: plan.WriterOf(spec), EverRan: true},
	}
	if spec.Session != nil {
		r.Session = spec.Session.Name
	}
	r.Deploy(spec.Spec, 1)
	r.SpendAllow(strings.TrimSpace(previous.GetAnnotations()[v1beta1.AnnotationAllow]))
	r.SpendRestore(strings.TrimSpace(previous.GetAnnotations()[v1beta1.AnnotationRestoreFrom]))
	if spec.Suspended() {
		suspend(&r, spec)
	}
	return r, nil
}

// suspend leaves the record as suspending its healthy job would.
func suspend(r *record.Record, spec *settings.Resolved) {
	switch p := plan.For(plan.Change{From: spec, To: spec}, assumedFacts(r, spec)); {
	case p.Stop == plan.Savepoint:
		r.Progress().Rebased(&v1beta1.RestorePoint{Kind: v1beta1.RestorePointSavepoint})
	case p.Stop == plan.Cancel:
		r.Progress().Rebased(&v1beta1.RestorePoint{Kind: v1beta1.RestorePointCheckpoint})
	case p.Source == v1beta1.SourceEmpty:
		r.Progress().Rebased(nil)
	}
	r.Job.State, r.JobManager = v1beta1.JobFinished, v1beta1.JobManagerMissing
}

func (offline) facts(_ context.Context, s *settings.Settings, previous v1beta1.Object, r *record.Record) plan.Facts {
	if r.Spec == nil {
		return plan.Facts{}
	}
	return assumedFacts(r, s.Resolve(previous.GetNamespace(), r.Spec))
}

func assumedFacts(r *record.Record, spec *settings.Resolved) plan.Facts {
	if r.Session == "" && spec.Config.HA() != flinkconf.HANone && r.State.Progress == v1beta1.ProgressCheckpointed {
		return r.Facts(plan.HAData{Presence: plan.Present})
	}
	return r.Facts(plan.HAData{Presence: plan.Absent})
}

func (offline) find(context.Context, string, rules.Reference) rules.Referent { return rules.Referent{} }

func (offline) namespaceGoing(context.Context, string) bool { return false }

func (offline) lastStatus(context.Context, v1beta1.Object) *history.LastStatus { return nil }
