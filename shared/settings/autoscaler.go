package settings

import (
	"slices"
	"strings"
	"time"

	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

// Aggregator is how the busy times of a vertex's subtasks become one.
type Aggregator string

// The aggregators.
const (
	AggregateMax Aggregator = "MAX"
	AggregateAvg Aggregator = "AVG"
	AggregateMin Aggregator = "MIN"
)

// Autoscaler holds the options of scaling, which a resource can set.
type Autoscaler struct {
	Enabled bool `option:"job.autoscaler.enabled" default:"false"`
	// Scales is false if the autoscaler only gives advice.
	Scales          bool          `option:"job.autoscaler.scaling.enabled" default:"true"`
	ExcludedPeriods Periods       `option:"job.autoscaler.excluded.periods"`
	EventInterval   time.Duration `option:"job.autoscaler.scaling.event.interval" default:"30 min"`
	// InPlace lets the adaptive scheduler change the parallelism of vertices with no upgrade, also for the user.
	InPlace bool `option:"job.upgrade.inplace-scaling.enabled" default:"true"`

	Stabilization time.Duration `option:"job.autoscaler.stabilization.interval" default:"5 min"`
	Window        time.Duration `option:"job.autoscaler.metrics.window" default:"15 min"`
	Aggregator    Aggregator    `option:"job.autoscaler.metrics.busy-time.aggregator" default:"MAX" validate:"oneof=MAX AVG MIN"`
	// ClientTimeout is flink.client.timeout if it is not set.
	ClientTimeout time.Duration `option:"job.autoscaler.flink.rest-client.timeout" default:"0"`

	Target float64 `option:"job.autoscaler.utilization.target" default:"0.7" validate:"min=0,max=1"`
	// Upper and Lower are Boundary away from Target if they are not set.
	Upper    float64 `option:"job.autoscaler.utilization.max" default:"0" validate:"min=0,max=1"`
	Lower    float64 `option:"job.autoscaler.utilization.min" default:"0" validate:"min=0,max=1"`
	Boundary float64 `option:"job.autoscaler.target.utilization.boundary" default:"0.3" validate:"min=0"`

	ScaleDownDelay time.Duration `option:"job.autoscaler.scale-down.interval" default:"1 h"`
	// MostRemoved and MostAdded are multiples of a vertex's parallelism.
	MostRemoved      float64  `option:"job.autoscaler.scale-down.max-factor" default:"0.6" validate:"min=0"`
	MostAdded        float64  `option:"job.autoscaler.scale-up.max-factor" default:"100000" validate:"min=0"`
	MinParallelism   int      `option:"job.autoscaler.vertex.min-parallelism" default:"1" validate:"min=0"`
	MaxParallelism   int      `option:"job.autoscaler.vertex.max-parallelism" default:"200" validate:"min=1"`
	ExcludedVertices []string `option:"job.autoscaler.vertex.exclude.ids"`
	// Alignment and OldAlignment are empty if they are not set. The first may name a Java plugin.
	Alignment    string `option:"job.autoscaler.scaling.parallelism-alignment.mode"`
	OldAlignment string `option:"job.autoscaler.scaling.key-group.partitions.adjust.mode"`

	CatchUp    time.Duration `option:"job.autoscaler.catch-up.duration" default:"30 min"`
	BacklogLag time.Duration `option:"job.autoscaler.backlog-processing.lag-threshold" default:"5 min"`

	RestartTime   time.Duration `option:"job.autoscaler.restart.time" default:"5 min"`
	TrackRestarts bool          `option:"job.autoscaler.restart.time-tracking.enabled" default:"false"`
	RestartLimit  time.Duration `option:"job.autoscaler.restart.time-tracking.limit" default:"15 min"`

	ObservedRateLag     time.Duration `option:"job.autoscaler.observed-true-processing-rate.lag-threshold" default:"30 s"`
	ObservedRateSwitch  float64       `option:"job.autoscaler.observed-true-processing-rate.switch-threshold" default:"0.15" validate:"min=0"`
	ObservedRateSamples int           `option:"job.autoscaler.observed-true-processing-rate.min-observations" default:"2"`

	ObserveScalability bool    `option:"job.autoscaler.observed-scalability.enabled" default:"false"`
	ScalabilitySamples int     `option:"job.autoscaler.observed-scalability.min-observations" default:"3"`
	LeastScalability   float64 `option:"job.autoscaler.observed-scalability.coefficient-min" default:"0.5" validate:"min=0.01,max=1"`

	BlockIneffective bool    `option:"job.autoscaler.scaling.effectiveness.detection.enabled" default:"false"`
	LeastEffect      float64 `option:"job.autoscaler.scaling.effectiveness.threshold" default:"0.1" validate:"min=0,max=1"`

	HistoryCount int           `option:"job.autoscaler.history.max.count" default:"3"`
	HistoryAge   time.Duration `option:"job.autoscaler.history.max.age" default:"24 h"`

	MostGC   float64 `option:"job.autoscaler.memory.gc-pressure.threshold" default:"1.0" validate:"min=0,max=1"`
	MostHeap float64 `option:"job.autoscaler.memory.heap-usage.threshold" default:"1.0" validate:"min=0,max=1"`

	TuneMemory          bool    `option:"job.autoscaler.memory.tuning.enabled" default:"false"`
	MemoryHeadroom      float64 `option:"job.autoscaler.memory.tuning.overhead" default:"0.2" validate:"min=0,max=1"`
	MaximizeManaged     bool    `option:"job.autoscaler.memory.tuning.maximize-managed-memory" default:"false"`
	CompensateScaleDown bool    `option:"job.autoscaler.memory.tuning.scale-down-compensation.enabled" default:"true"`

	// CPUQuota and MemoryQuota are for all TaskManagers together. Zero is none.
	CPUQuota    float64 `option:"job.autoscaler.quota.cpu" default:"0" validate:"min=0"`
	MemoryQuota Size    `option:"job.autoscaler.quota.memory" default:"0"`
}

// Autoscaler is apart from the rest of r, so that only a job that is scaled pays for it. Each call reads
// the options anew. One that is unusable is returned, and has its default.
func (r *Resolved) Autoscaler() (*Autoscaler, []OptionError) {
	options, faults := bind[Autoscaler](r.Config)
	if r.Option(flinkconf.AutoscalerPrefix+"utilization.max") == "" || options.Upper < options.Target {
		options.Upper = min(1, options.Target+options.Boundary)
	}
	if r.Option(flinkconf.AutoscalerPrefix+"utilization.min") == "" || options.Lower > options.Target {
		options.Lower = max(0, options.Target-options.Boundary)
	}
	if options.ClientTimeout == 0 {
		options.ClientTimeout = r.Scoped.FlinkClientTimeout
	}
	return &options, faults
}

// Excludes reports whether a vertex is to be left alone.
func (a *Autoscaler) Excludes(vertex string) bool {
	return slices.ContainsFunc(a.ExcludedVertices, func(id string) bool { return strings.EqualFold(id, vertex) })
}
