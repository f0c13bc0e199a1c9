package render

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

const mebibyte = 1 << 20

// Size is what a running cluster takes.
type Size struct {
	// Parallelism is 0 for a session.
	Parallelism int32
	// TaskManagers is how many a standalone cluster is given, or a native application needs.
	// It is 0 for a native session, where it depends on the jobs.
	TaskManagers int32
	// CPU is the cores, and Memory the bytes, that all Flink processes together are limited to.
	CPU    float64
	Memory int64
}

// Footprint computes the size of a cluster. It needs only Owner, Spec and Config.
func Footprint(in Input) (Size, error) {
	r, err := newRenderer(in)
	if err != nil {
		return Size{}, err
	}
	size := Size{TaskManagers: r.taskManagers()}
	if r.application() {
		size.Parallelism = r.count(flinkconf.Parallelism)
	}
	add := func(of role, replicas int32) {
		size.CPU += r.cpu(of) * r.limitFactor(of.cpuLimitFactor) * float64(replicas)
		size.Memory += int64(math.Round(float64(r.processMemory(of))*r.limitFactor(of.memoryLimitFactor))) * int64(replicas)
	}
	add(jobManager, r.count(jobManager.replicas))
	add(taskManager, size.TaskManagers)
	size.CPU = math.Round(size.CPU*1000) / 1000
	if err := r.err(); err != nil {
		return Size{}, err
	}
	return size, nil
}

// TaskManagerSize is what one TaskManager asks for and offers.
type TaskManagerSize struct {
	CPU    float64
	Memory int64
	Slots  int
	// Config is the cluster's, with Memory as its taskmanager.memory.process.size unless that is not known.
	Config flinkconf.Config
}

// TaskManagerOf returns the size of a cluster's TaskManagers. Its arguments are as in [Input].
func TaskManagerOf(spec *v1beta1.FlinkDeploymentSpec, config flinkconf.Config) (TaskManagerSize, error) {
	r := &renderer{in: Input{Spec: spec}, options: options{config: flinkconf.Merge(config)}}
	r.configureResources(taskManager)
	size := TaskManagerSize{CPU: r.cpu(taskManager), Memory: r.processMemory(taskManager), Slots: int(r.count(flinkconf.TaskSlots)), Config: r.config}
	if size.Memory > 0 {
		r.fill(taskManager.memory, flinkconf.FormatSize(size.Memory))
	}
	return size, r.err()
}

func (r *renderer) taskManagers() int32 {
	switch {
	case r.standalone() && r.has(taskManager.replicas):
		return read(&r.options, taskManager.replicas, between(0, math.MaxInt32, "must be a whole number, at least 0"), 1)
	case r.application():
		return (r.count(flinkconf.Parallelism)-1)/r.count(flinkconf.TaskSlots) + 1
	case r.standalone():
		return 1
	default:
		return 0
	}
}

// configureResources turns a role's replicas, cpu and memory into Flink's options.
func (r *renderer) configureResources(of role) {
	spec := of.spec(r.in.Spec)
	if spec.replicas != nil {
		r.config[of.replicas] = strconv.FormatInt(*spec.replicas, 10)
	}
	switch {
	case spec.resources.InUse():
		if cpu, factor, ok := amount(r, of, corev1.ResourceCPU, parseCores); ok {
			r.config[of.cpu] = flinkconf.FormatFloat(cpu)
			r.override(of.cpuLimitFactor, factor)
		}
		if memory, factor, ok := amount(r, of, corev1.ResourceMemory, flinkconf.ParseMemory); ok {
			r.config[of.memory] = flinkconf.FormatSize(memory)
			r.override(of.memoryLimitFactor, factor)
		}
	case spec.resource != nil:
		if cpu := spec.resource.CPU; cpu != nil {
			r.config[of.cpu] = flinkconf.FormatFloat(*cpu)
		}
		if text := spec.resource.Memory; text != "" {
			memory, err := flinkconf.ParseMemory(text)
			if err != nil {
				r.failf("%s.resource.memory: %w", of.field, err)
			}
			r.config[of.memory] = flinkconf.FormatSize(memory)
		}
	}
}

// amount returns a role's request for one resource, or failing that its limit.
// Where it has both, factor is the limit over the request.
func amount[T int64 | float64](
	r *renderer, of role, name corev1.ResourceName, parse func(string) (T, error),
) (value T, factor string, ok bool) {
	lookUp := func(list v1beta1.ResourceList, listName string) (T, bool) {
		if list[name].IsZero() {
			return 0, false
		}
		value, err := parse(list[name].String())
		if err != nil {
			r.failf("%s.resources.%s.%s: %w", of.field, listName, name, err)
		}
		return value, err == nil
	}
	resources := of.spec(r.in.Spec).resources
	request, hasRequest := lookUp(resources.Requests, "requests")
	limit, hasLimit := lookUp(resources.Limits, "limits")
	switch {
	case !hasRequest:
		return limit, "", hasLimit
	case !hasLimit || request == 0:
		return request, "", true
	case limit < request:
		r.failf("%s.resources.limits.%s: must not be below the request", of.field, name)
		return request, "", true
	default:
		return request, flinkconf.FormatFloat(float64(limit) / float64(request)), true
	}
}

// hugeExponent would keep the quantity parser busy for minutes.
var hugeExponent = regexp.MustCompile(`[eE][+-]?\d{3}`)

func parseQuantity(text string) (resource.Quantity, error) {
	if !hugeExponent.MatchString(text) {
		if quantity, err := resource.ParseQuantity(text); err == nil && quantity.Sign() >= 0 {
			return quantity, nil
		}
	}
	return resource.Quantity{}, errors.New("must be a Kubernetes quantity, such as 2, 500m or 4Gi")
}

func parseCores(text string) (float64, error) {
	quantity, err := parseQuantity(text)
	return float64(quantity.MilliValue()) / 1000, err
}

// cpu returns the cores that a role asks for. A negative number is Flink's way to say unset.
func (r *renderer) cpu(of role) float64 {
	if cores := r.number(of.cpu, 1); cores >= 0 {
		return cores
	}
	return 1
}

func (r *renderer) limitFactor(key flinkconf.Key) float64 {
	factor := r.number(key, 1)
	if factor < 1 {
		r.failf("%s: must be at least 1", key)
	}
	return factor
}

// processMemory returns the bytes of a role's whole process, or 0 if the configuration does not tell.
// Where only an inner size is set, it adds what Flink's memory model adds.
func (r *renderer) processMemory(of role) int64 {
	if r.has(of.memory) {
		return r.size(of.memory, 0)
	}
	inner := r.size(of.memoryOption("flink.size"), 0)
	if heap := r.size(of.memoryOption("heap.size"), 0); inner == 0 && heap > 0 {
		inner = heap + r.size(of.memoryOption("off-heap.size"), 128*mebibyte)
	}
	if inner == 0 {
		// What Flink 1.x makes of this old option on Kubernetes, despite its name.
		return r.size(flinkconf.Key(of.component+".heap.size"), 0)
	}
	inner += r.size(of.memoryOption("jvm-metaspace.size"), 256*mebibyte)

	fractionKey := of.memoryOption("jvm-overhead.fraction")
	fraction := float64(float32(r.number(fractionKey, 0.1))) // Flink keeps it in single precision
	if fraction < 0 || fraction >= 1 {
		r.failf("%s: must be at least 0 and below 1", fractionKey)
		return inner
	}
	overhead := int64(float64(inner) * (fraction / (1 - fraction)))
	overhead = min(overhead, r.size(of.memoryOption("jvm-overhead.max"), 1024*mebibyte))
	return inner + max(overhead, r.size(of.memoryOption("jvm-overhead.min"), 192*mebibyte))
}

// sizeContainer sets a container's cpu and memory, as Flink would.
func (r *renderer) sizeContainer(of role, container *corev1.Container) {
	cores, mebibytes := r.cpu(of), float64(r.processMemory(of)/mebibyte)
	if mebibytes == 0 && len(r.faults) == 0 && of.component == jobManager.component {
		r.failf("the JobManager has no memory: set %s.resource.memory or %s", jobManager.field, jobManager.memory)
	}
	set := func(list *corev1.ResourceList, cores, mebibytes float64) {
		// A limit went through a division to become a factor, and must not come back a hair too small.
		const slack = 1e-6
		setResource(list, corev1.ResourceCPU, *resource.NewMilliQuantity(int64(math.Round(cores*1000)), resource.DecimalSI))
		setResource(list, corev1.ResourceMemory, *resource.NewQuantity(int64(mebibytes+slack)*mebibyte, resource.BinarySI))
	}
	set(&container.Resources.Requests, cores, mebibytes)
	set(&container.Resources.Limits,
		cores*r.limitFactor(of.cpuLimitFactor), mebibytes*r.limitFactor(of.memoryLimitFactor))
}

// otherResources returns what a role asks for besides cpu and memory, for which Flink has no options.
func (r *renderer) otherResources(of role) corev1.ResourceRequirements {
	var other corev1.ResourceRequirements
	add := func(list *corev1.ResourceList, name corev1.ResourceName, text, field string) {
		if name == corev1.ResourceCPU || name == corev1.ResourceMemory || text == "" {
			return
		}
		quantity, err := parseQuantity(text)
		if err != nil {
			r.failf("%s.%s: %w", of.field, field, err)
		}
		setResource(list, name, quantity)
	}
	spec := of.spec(r.in.Spec)
	if spec.resources.InUse() {
		for name, quantity := range sorted(spec.resources.Requests) {
			add(&other.Requests, name, quantity.String(), "resources.requests."+string(name))
		}
		for name, quantity := range sorted(spec.resources.Limits) {
			add(&other.Limits, name, quantity.String(), "resources.limits."+string(name))
		}
		return other
	}
	storage := cmp.Or(spec.resource, &v1beta1.Resource{}).EphemeralStorage
	add(&other.Requests, corev1.ResourceEphemeralStorage, storage, "resource.ephemeralStorage")
	other.Limits = other.Requests.DeepCopy()
	return other
}

func setResource(list *corev1.ResourceList, name corev1.ResourceName, quantity resource.Quantity) {
	if *list == nil {
		*list = corev1.ResourceList{}
	}
	(*list)[name] = quantity
}
