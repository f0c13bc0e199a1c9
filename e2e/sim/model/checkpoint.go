package model

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// historySize is the default of web.checkpoints.history.
const historySize = 10

// coordinator takes a job's checkpoints and savepoints. It has their store, and the statistics that REST reports.
type coordinator struct {
	job *job

	store       []pointer
	nextID      int64
	nextTrigger time.Time

	restored, completed, lastSavepoint, failed *Snapshot
	restoredAt                                 time.Time
	counts                                     checkpointCounts
	// history has the latest that completed, oldest first.
	history []Snapshot
	cache   statisticsCache

	triggers map[triggerKey]*trigger
	pending  []*trigger
}

// haMap returns the data of the job's HA ConfigMap, or nil if there is none.
func (c *coordinator) haMap() map[string]string {
	j := c.job
	if !j.manager.config.highlyAvailable() {
		return nil
	}
	return j.manager.cluster.HA[j.manager.jobData(j.JobID)]
}

// batch reports whether the job has no checkpoint coordinator. It takes no checkpoint, and ignores its restore path.
func (j *job) batch() bool { return strings.EqualFold(j.config.text(optRuntimeMode), "BATCH") }

// lacksCounter reports whether the HA data that numbers the job's snapshots is gone.
func (c *coordinator) lacksCounter() bool { return c.job.config.highlyAvailable() && c.haMap() == nil }

// restore fills the checkpoint store, and returns why it could not. HA data wins over the restore
// path; with neither, the job starts empty and nothing says so.
func (c *coordinator) restore() (failure string) {
	j := c.job
	cluster := j.manager.cluster
	c.nextID = 1
	if j.manager.config.highlyAvailable() {
		data := cluster.HA.ensure(j.manager.jobData(j.JobID))
		c.store = decodeAll[pointer](data, pointerPrefix)
		if id, err := strconv.ParseInt(data[counterKey], 10, 64); err == nil {
			c.nextID = id
		}
	}
	if len(c.store) == 0 && j.RestorePath != "" && !j.batch() {
		snapshot, failure := j.manager.Plugin.resolve(j.RestorePath)
		if failure != "" {
			return failure
		}
		c.nextID = snapshot.ID + 1
		c.addCheckpoint(pointer{Snapshot: snapshot, Borrowed: true, Unclaimed: !j.config.claims()})
	}
	if n := len(c.store); n > 0 && c.store[n-1].Snapshot != emptyState && j.Release.Defect == CannotRestore &&
		(!j.config.session || c.store[n-1].Borrowed) {
		return "Cannot map checkpoint/savepoint state to the new program, because the operator is not available"
	}
	if from := c.rollBack(); from.Path != "" && !cluster.Storage.holds(from) {
		return "java.io.FileNotFoundException: " + from.Path
	}
	return ""
}

// rollBack returns the snapshot that tasks would start from, or the zero value.
func (c *coordinator) rollBack() Snapshot {
	if len(c.store) == 0 {
		return Snapshot{}
	}
	from := c.store[len(c.store)-1].Snapshot
	if c.restored == nil || *c.restored != from {
		c.restored, c.restoredAt = &from, c.job.manager.now
		c.counts.Restored++
	}
	if from == emptyState {
		return Snapshot{}
	}
	return from
}

// scheduleFirstCheckpoint is called once the tasks run. Flink 2.3 then waits only for the minimum pause.
func (c *coordinator) scheduleFirstCheckpoint() {
	j := c.job
	delay := c.checkpointPeriod()
	if j.manager.config.version >= 203 {
		delay = j.config.duration(optMinPause, 0)
	}
	c.nextTrigger = j.manager.now.Add(delay)
}

func (c *coordinator) checkpointPeriod() time.Duration {
	return max(c.job.config.checkpointInterval(), c.job.config.duration(optMinPause, 0))
}

func (c *coordinator) checkpointIfDue() {
	j := c.job
	now := j.manager.now
	stuck := j.faults().CheckpointsHang || strings.Contains(j.config.text(optArgs), "--stuck-checkpoints")
	takesCheckpoints := !j.batch() && !stuck
	if takesCheckpoints && j.config.checkpointInterval() > 0 && !now.Before(c.nextTrigger) {
		c.nextTrigger = now.Add(c.checkpointPeriod())
		c.checkpoint(false)
	}
}

// checkpoint takes one, and returns nil if that fails.
func (c *coordinator) checkpoint(full bool) *Snapshot {
	j := c.job
	if c.refusesCheckpoint(full) {
		c.counts.Failed++
		j.failOver(fullCheckpointException)
		return nil
	}
	if c.lacksCounter() {
		c.counts.Failed++ // It gets no id from the missing counter, so there is nothing to list.
		return nil
	}
	snapshot := c.newSnapshot()
	if j.faults().CheckpointsFail {
		c.failed = &snapshot
		c.counts.Failed++
		return nil
	}
	snapshot.Path = notAddressable
	if dir := j.config.text(optCheckpointDir); dir != "" {
		snapshot.Path = fmt.Sprintf("%s/%s/chk-%d", cleanPath(dir), j.JobID, snapshot.ID)
	}
	c.complete(snapshot)
	c.commit(snapshot)
	c.completed = &snapshot
	c.addCheckpoint(pointer{Snapshot: snapshot})
	return &snapshot
}

func (c *coordinator) newSnapshot() Snapshot {
	j := c.job
	c.nextID++
	c.counts.Total++
	return Snapshot{
		JobID: j.JobID, ID: c.nextID - 1, Time: j.manager.now, Records: j.attempt.Last, Backend: j.config.backend(),
	}
}

func (c *coordinator) complete(snapshot Snapshot) {
	if snapshot.Path != notAddressable {
		c.job.manager.cluster.Storage.Put(snapshot)
	}
	c.counts.Completed++
	c.history = append(c.history[max(0, len(c.history)+1-historySize):], snapshot)
}

// commit makes a snapshot the state that the job has reached. A savepoint that the job runs on from
// is not committed, and Flink would not recover from it.
func (c *coordinator) commit(snapshot Snapshot) {
	c.job.attempt.Durable = snapshot.Records
	c.job.app.Audit.snapshotCompleted(snapshot)
}

func (c *coordinator) addCheckpoint(p pointer) {
	c.store = append(c.store, p)
	if data := c.haMap(); data != nil {
		data[p.key()] = encode(p)
		data[counterKey] = strconv.FormatInt(c.nextID, 10)
	}
	c.keepCheckpoints(max(1, c.job.manager.config.number(optRetained, 1)))
}

// keepCheckpoints discards all but the newest n.
func (c *coordinator) keepCheckpoints(n int) {
	for ; len(c.store) > n; c.store = c.store[1:] {
		oldest := c.store[0]
		delete(c.haMap(), oldest.key())
		if !oldest.Borrowed {
			c.job.manager.cluster.Storage.Remove(oldest.Path)
		}
	}
}

// retainsCheckpoints reports whether they outlive the job, given how it ended.
func (c *coordinator) retainsCheckpoints() bool {
	j := c.job
	switch strings.ToUpper(j.config.text(optRetention)) {
	case "RETAIN_ON_CANCELLATION":
		return j.state != stateFinished
	case "DELETE_ON_CANCELLATION":
		return j.state == stateFailed
	default:
		return false
	}
}
