package settings

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

// jobKeys and clusterKeys are the Flink options by which Holdfast judges a run. A run keeps the defaults that
// it was started with for these, and for no others: any other option may be a secret.
var (
	jobKeys = []flinkconf.Key{
		flinkconf.CheckpointDir, flinkconf.CheckpointSubdir, flinkconf.SavepointDir, flinkconf.CheckpointInterval,
		flinkconf.CheckpointTimeout, flinkconf.CheckpointRetention, flinkconf.TolerableCheckpoints,
		flinkconf.StateBackend,
		flinkconf.MaxParallelism, flinkconf.AllowNonRestoredState, flinkconf.ClaimMode, flinkconf.Changelog,
		checkpointStorage, runtimeMode, "execution.checkpointing.num-retained", "execution.checkpointing.incremental",
	}
	clusterKeys = append(flinkconf.ExternalHAKeys(),
		flinkconf.HAType, flinkconf.HAStorageDir, flinkconf.RestPort, flinkconf.RestSSL, flinkconf.RestMutualSSL,
		flinkconf.SSL,
		flinkconf.TaskSlots, flinkconf.Scheduler, flinkconf.SchedulerMode, flinkconf.HeartbeatTimeout,
		flinkconf.WebRefreshInterval, flinkconf.StatisticsCache, flinkconf.MountedClaims, flinkconf.HostNetwork,
	)
	judgedKeys = slices.Concat(jobKeys, clusterKeys)
)

// Start is the start of a job or cluster that a spec is resolved for. The zero value is the next one.
type Start struct {
	// past is a start that has been made. It has no defaults if the first release or the Apache operator made it.
	past     bool
	defaults v1beta1.RunDefaults
	// reported is how Flink says that the job checkpoints, if it has been asked.
	reported *v1beta1.Checkpointing
	// changelog is a start for changelog state, and restored one that is not from empty state.
	changelog, restored bool
}

// StartOf returns the start of a run, or the next one if there has been no run.
func StartOf(run v1beta1.Run) Start {
	if run.ID == "" {
		return Start{}
	}
	return Start{
		past: true, defaults: run.Defaults, reported: run.Checkpointing,
		changelog: run.Changelog,
		// Flink restores the plugin's empty state as it does any other.
		restored: run.Source == v1beta1.SourceRestorePoint || run.Source == v1beta1.SourceHAData ||
			run.Plugin == v1beta1.PluginGuarding,
	}
}

// StartedAs resolves the same spec with the defaults that a run was started with. The operator's own
// options still come from the present file. It returns nil for nil.
func (r *Resolved) StartedAs(run v1beta1.Run) *Resolved {
	if r == nil {
		return nil
	}
	s := r.scope
	s.start = StartOf(run)
	return s.resolve(r.Spec)
}

// Defaults returns what a run has to keep, to be resolved as r again whatever becomes of the operator's file.
func (r *Resolved) Defaults() v1beta1.RunDefaults { return r.DefaultsIn(r.Config) }

// DefaultsIn returns the defaults in a canonical configuration that was made from r's spec.
func (r *Resolved) DefaultsIn(config flinkconf.Config) v1beta1.RunDefaults {
	own, kept := flinkconf.Merge(r.Written), flinkconf.Config{}
	for _, key := range r.keptKeys() {
		if isSet(config, key) && !isSet(own, key) {
			kept[key] = withoutCredentials(config[key])
		}
	}
	text, _ := json.Marshal(kept) // It is a map of strings.
	return v1beta1.RunDefaults(text)
}

// DefaultsAfter returns the defaults to keep when r replaces a spec with no start, as while a job is
// suspended. Only an option that the spec has ceased to set takes the present default.
func (r *Resolved) DefaultsAfter(deployed *Resolved) v1beta1.RunDefaults {
	own, config := flinkconf.Merge(deployed.Written), flinkconf.Config{}
	for _, key := range judgedKeys {
		if config[key] = deployed.Config[key]; isSet(own, key) {
			config[key] = r.Config[key]
		}
	}
	return r.DefaultsIn(config)
}

// keptKeys returns the options that a run keeps the defaults of. A session job leaves the rest to its cluster.
func (s scope) keptKeys() []flinkconf.Key {
	if s.Session != nil {
		return jobKeys
	}
	return judgedKeys
}

func isSet(config flinkconf.Config, key flinkconf.Key) bool {
	return strings.TrimSpace(config[key]) != ""
}

var (
	// A password may have a slash in it. Azure's "container@account" is no credential.
	password  = regexp.MustCompile(`://[^/]*:.*@`)
	user      = regexp.MustCompile(`://[^/]*@`)
	azurePath = regexp.MustCompile(`(?i)^(wasb|abfs)s?://`)
)

// withoutCredentials returns a value without the parts of a URL that can hold a secret.
func withoutCredentials(value string) string {
	value = strings.TrimSpace(value)
	if !strings.Contains(value, "://") {
		return value
	}
	value = password.ReplaceAllLiteralString(value, "://")
	if !azurePath.MatchString(value) {
		value = user.ReplaceAllLiteralString(value, "://")
	}
	value, _, _ = strings.Cut(value, "?")
	return value
}
