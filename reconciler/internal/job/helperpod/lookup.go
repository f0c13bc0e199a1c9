package helperpod

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/render"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/action"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/reconciler/internal/outcome"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/record"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

// Query is a question to the job's storage.
type Query struct {
	// Spec is the one whose credentials and volumes the pod gets.
	Spec    *settings.Resolved
	Drafter Drafter
	// Subject tells one query from another.
	Subject []string
	// Build is only called when a pod is created.
	Build func(view.Job) lookup.Query
}

// Lookup puts a query to the job's storage. It returns the answer once, in the step that gets it.
func Lookup(j view.Job, query Query) (record.Record, *lookup.Answer, action.Requests) {
	rec, answer, requests := Ask(j, action.Lookup, query)
	if answer != nil {
		rec.Lookup = Done(rec.Lookup)
	}
	return rec, answer, requests
}

// Ask is [Lookup] for any kind of request. It leaves the request open, so that the caller can judge the answer.
func Ask(j view.Job, kind action.Helper, query Query) (record.Record, *lookup.Answer, action.Requests) {
	rec, pod, requests := Run(j, Task{
		Kind: kind, Purpose: v1beta1.HelperLookup, Subject: query.Subject, Spec: query.Spec, Drafter: query.Drafter,
		Pod: func(j view.Job, cluster render.Cluster, helper render.Helper) *corev1.Pod {
			q := query.Build(j)
			if requestOf(&j.Record, kind).ThroughFlink || slices.ContainsFunc(q.Locations(), lookup.NeedsFlink) {
				return cluster.FlinkLookupPod(helper, j.Image, q, secretRefs(query.Spec))
			}
			q.Options = fileSystemOptions(query.Spec)
			return cluster.LookupPod(helper, j.Image, q)
		},
	})
	// Where one way to storage fails the other may not, so the attempts take turns.
	request := requestOf(&rec, kind)
	if pod != nil && request.ThroughFlink && pod.Fault.OfImage() {
		*request = Failed(*request, j.Now, cmp.Or(request.Failures.LastCause, failure(pod, query.Spec)))
	}
	if pod == nil || !pod.Ended {
		return rec, nil, requests
	}
	answer, ok := lookup.DecodeAnswer(pod.Message)
	if !ok || answer.Error != "" {
		flinkIsNext := answer.Remote && !request.ThroughFlink
		*request = Failed(*request, j.Now, cmp.Or(outcome.Scrub(answer.Error, query.Spec), failure(pod, query.Spec)))
		request.ThroughFlink = flinkIsNext
		return rec, nil, requests
	}
	return rec, &answer, requests
}

// LookupFailure returns why storage cannot be read, and whether that has lasted long enough to report.
func LookupFailure(j view.Job, spec *settings.Resolved) (cause string, lasting bool) {
	return Failure(j, j.Record.Lookup, spec)
}

// Failure is [LookupFailure] for any request.
func Failure(j view.Job, request v1beta1.HelperRequest, spec *settings.Resolved) (cause string, lasting bool) {
	return cmp.Or(request.Refusal, request.Failures.LastCause, unfinished),
		request.Failures.Count >= Attempts || Overdue(j, request, spec)
}

func fileSystemOptions(spec *settings.Resolved) map[string]string {
	options := map[string]string{}
	for key, value := range spec.Config {
		switch prefix, _, _ := strings.Cut(string(key), "."); prefix {
		case "s3", "s3a", "presto", "fs", "gs", "azure":
			options[string(key)] = value
		}
	}
	return options
}

func secretRefs(spec *settings.Resolved) flinkconf.Config {
	refs := flinkconf.Config{}
	for key := range spec.Config.SecretRefs() {
		refs[key] = spec.Config[key]
	}
	return refs
}
