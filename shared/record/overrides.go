package record

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
	"github.com/holdfast-operator/holdfast/shared/settings"
)

const memoryOptions flinkconf.Key = "taskmanager.memory."

// Scaled returns a spec as it is to be deployed: with the autoscaler's overrides, if it has that on and does not reset it.
func (r *Record) Scaled(wanted *settings.Resolved) *settings.Resolved {
	o := r.Autoscaler.Overrides
	if reflect.ValueOf(o).IsZero() || !wanted.Autoscaled() || wanted.Unreadable != nil || r.Resets(wanted.Spec) {
		return wanted
	}
	options, _ := wanted.Autoscaler() // The spec rules report them.
	changes := map[string]string{}
	if len(o.Parallelism) > 0 {
		own, _ := flinkconf.Merge(wanted.Written).Map(flinkconf.ParallelismOverrides) // Likewise.
		vertices := make(map[string]string, len(o.Parallelism))
		maps.Copy(vertices, own)
		for id, parallelism := range o.Parallelism {
			if own[id] == "" || !slices.ContainsFunc(options.ExcludedVertices, func(e string) bool { return strings.EqualFold(e, id) }) {
				vertices[id] = parallelism
			}
		}
		changes[string(flinkconf.ParallelismOverrides)] = flinkconf.FormatMap(vertices)
	}
	if !options.TuneMemory {
		return wanted.With(withOptions(wanted, changes))
	}
	maps.Copy(changes, o.Options)
	spec := withOptions(wanted, changes)
	setMemory(spec.TaskManager, o.Memory, o.MemoryLimit)
	return wanted.With(spec)
}

// Resets reports whether a spec has a new autoscalerResetNonce.
func (r *Record) Resets(spec *v1beta1.FlinkDeploymentSpec) bool {
	if r.Spec == nil || r.Spec.Job == nil || spec.Job == nil {
		return false
	}
	nonce := spec.Job.AutoscalerResetNonce
	return nonce != nil && !ptr.Equal(nonce, r.Spec.Job.AutoscalerResetNonce)
}

// WithParallelism returns a copy of a spec with another value of pipeline.jobvertex-parallelism-overrides.
func WithParallelism(r *settings.Resolved, overrides string) *v1beta1.FlinkDeploymentSpec {
	return withOptions(r, map[string]string{string(flinkconf.ParallelismOverrides): overrides})
}

// withOptions returns a copy of a spec in which options are replaced, however they were written. An empty value removes one.
func withOptions(r *settings.Resolved, options map[string]string) *v1beta1.FlinkDeploymentSpec {
	spec, config := r.Spec.DeepCopy(), r.Written.WithPrefix("")
	maps.DeleteFunc(config, func(written, _ string) bool {
		key := flinkconf.Key(written).Canonical()
		if key.HasPrefix(flinkconf.ParallelismOverrides + ".") {
			key = flinkconf.ParallelismOverrides
		}
		_, replaced := options[string(key)]
		return replaced
	})
	for key, value := range options {
		if value != "" {
			config[key] = value
		}
	}
	spec.FlinkConfiguration = v1beta1.NewConfiguration(config)
	return spec
}

func memoryOf(tm *v1beta1.TaskManagerSpec) (request, limit string) {
	switch {
	case tm == nil:
	case tm.Resources.InUse():
		return tm.Resources.Requests[corev1.ResourceMemory].String(), tm.Resources.Limits[corev1.ResourceMemory].String()
	case tm.Resource != nil:
		return tm.Resource.Memory, ""
	}
	return "", ""
}

// setMemory replaces the sizes that a spec gives, and adds none.
func setMemory(tm *v1beta1.TaskManagerSpec, request, limit string) {
	replace := func(list v1beta1.ResourceList, size string) {
		if size != "" && !list[corev1.ResourceMemory].IsZero() {
			list[corev1.ResourceMemory] = v1beta1.NewQuantity(size)
		}
	}
	switch {
	case tm == nil:
	case tm.Resources.InUse():
		replace(tm.Resources.Requests, request)
		replace(tm.Resources.Limits, limit)
	case tm.Resource != nil && request != "":
		tm.Resource.Memory = request
	}
}

// overridesIn returns what the Apache operator's autoscaler has laid over the user's spec in the one that it recorded.
func overridesIn(recorded, wanted *v1beta1.FlinkDeploymentSpec) (o v1beta1.Overrides) {
	options := func(spec *v1beta1.FlinkDeploymentSpec) flinkconf.Config {
		flat, _ := flinkconf.Flatten(spec.FlinkConfiguration.JSON()) // The spec rules report it.
		return flinkconf.Merge(flat)
	}
	deployed, written := options(recorded), options(wanted)
	if deployed[flinkconf.ParallelismOverrides] != written[flinkconf.ParallelismOverrides] {
		o.Parallelism, _ = flinkconf.ParseMap(deployed[flinkconf.ParallelismOverrides])
	}
	// Tuning always sets this one, which a user seldom does.
	if tuned := memoryOptions + "jvm-overhead.fraction"; deployed[tuned] == written[tuned] || deployed[tuned] == "" {
		return o
	}
	o.Options = map[string]string{}
	for key := range flinkconf.Merge(written, deployed) {
		if key.HasPrefix(memoryOptions) && deployed[key] != written[key] {
			o.Options[string(key)] = deployed[key]
		}
	}
	o.Memory, o.MemoryLimit = memoryOf(recorded.TaskManager)
	return o
}
