package model

import (
	"encoding/base64"
	"encoding/json"
	"path"
	"slices"
	"strings"
)

// The options of Holdfast's plugin.
var (
	optStartFrom        = option{key: "holdfast.start.from"}
	optStartRecord      = option{key: "holdfast.start.record"}
	optStartContent     = option{key: "holdfast.start.content"}
	optStartCheckpoints = option{key: "holdfast.start.checkpoints"}
)

const (
	pluginRefusal = "dev.holdfast.plugin.Start$Refusal: holdfast-restore-guard: this job has started before and " +
		"may have newer state, so Holdfast will start it again from that"
	pluginMissing = "org.apache.flink.core.fs.UnsupportedFileSystemSchemeException: Could not find a file system " +
		"implementation for scheme 'holdfast'."
)

// emptyState is what the plugin has Flink restore for a start from nothing.
var emptyState = Snapshot{Path: "holdfast:/empty"}

func (c Config) pluginGuards() bool { return c.text(optStartRecord) != "" }

// Plugin is Holdfast's plugin in one JobManager process.
type Plugin struct {
	manager *JobManager
	// recorded is set once it has written the run's record.
	recorded bool
}

// resolve returns the snapshot that a restore path leads to, or why the job cannot start from it.
func (p *Plugin) resolve(restorePath string) (_ Snapshot, failure string) {
	switch m := p.manager; {
	case !strings.HasPrefix(restorePath, "holdfast:"):
		return m.cluster.Storage.restorable(restorePath)
	case m.config.files["/opt/flink/plugins/holdfast"]["holdfast.jar"] == "", m.release.Defect == OtherPluginFolder:
		return Snapshot{}, pluginMissing
	default:
		return p.Ask()
	}
}

// Ask answers as the real plugin would. reconciler/plugin/cases.csv holds the two to the same.
func (p *Plugin) Ask() (source Snapshot, failure string) {
	m := p.manager
	storage, record := m.cluster.Storage, m.config.text(optStartRecord)
	spent := storage.Recorded(record)
	if p.recorded {
		folder := path.Clean(m.config.text(optStartCheckpoints))
		spent = slices.ContainsFunc(storage.Snapshots(), func(s Snapshot) bool { return path.Dir(s.Path) == folder })
	}
	if spent {
		return Snapshot{}, pluginRefusal
	}
	source = emptyState
	if from := m.config.text(optStartFrom); from != "empty" {
		source, failure = storage.restorable(from)
	}
	if failure == "" && record != "" && !p.recorded {
		p.recorded = true
		storage.history.put(record, readRecord(m.config.text(optStartContent)))
	}
	return source, failure
}

// readRecord leaves out what cannot be read. The plugin writes whatever it is given.
func readRecord(content string) (r record) {
	data, _ := base64.URLEncoding.DecodeString(content)
	_ = json.Unmarshal(data, &r)
	return r
}
