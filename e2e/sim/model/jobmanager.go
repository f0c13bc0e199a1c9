package model

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"
)

const (
	mainException = "org.apache.flink.client.program.ProgramInvocationException: The main method " +
		"caused an error"
	initializationException = "org.apache.flink.runtime.client.JobInitializationException: "
)

// JobManager is one run of a JobManager process. What it has not put in storage or in HA data ends with it.
type JobManager struct {
	cluster *Cluster
	config  Config
	release Release
	// deployment tells a restart of the process from a new start by the operator.
	deployment string

	started, now time.Time
	leading      bool
	exit         *Exit
	jobs         []*job
	workers      []*TaskManager
	fetchedAt    time.Time

	application application
	session     session
	Plugin      Plugin
	disposals   map[string]*disposal
}

// Exit is how a process ended.
type Exit struct {
	Code int32
	// Log is the last thing that it wrote.
	Log string
}

// StartJobManager starts a process in a pod of the Deployment with the given UID.
func (c *Cluster) StartJobManager(now time.Time, deployment string, config Config, release Release) *JobManager {
	m := &JobManager{cluster: c, config: config, release: release, deployment: deployment, started: now, now: now}
	m.application.manager, m.session.manager, m.Plugin.manager = m, m, m
	return m
}

// Config returns the configuration as it was when the process started.
func (m *JobManager) Config() Config { return m.config }

// Exit returns nil while the process runs.
func (m *JobManager) Exit() *Exit { return m.exit }

// Listening reports whether the REST port is open.
func (m *JobManager) Listening() bool {
	return m.exit == nil && m.now.Sub(m.started) >= m.cluster.Timing.Boot
}

// Advance runs the process up to now, with the TaskManagers that are up.
func (m *JobManager) Advance(now time.Time, workers []*TaskManager) {
	if m.exit != nil {
		return
	}
	m.now, m.workers = now, workers
	switch timing := m.cluster.Timing; {
	case !m.leading:
		if now.Sub(m.started) >= timing.Boot+timing.Election {
			m.lead()
		}
	case m.config.highlyAvailable() && m.cluster.HA[m.clusterData()] == nil:
		m.Kill(Exit{239, "ConfigMap " + m.clusterData() + " is deleted externally"})
	default:
		for _, j := range m.live() {
			j.advance()
		}
		m.application.continueMain()
		m.session.finishPrograms()
		m.dispose()
		m.noteUse()
		if !m.config.session && len(m.jobs) > 0 && len(m.live()) == 0 && m.config.flag(optShutDownOnFinish, true) {
			m.Kill(Exit{0, "Shutting down with the application finished"})
		}
	}
}

// Kill ends the process with no clean-up.
func (m *JobManager) Kill(exit Exit) {
	if m.exit == nil {
		m.exit = &exit
	}
}

func (m *JobManager) live() []*job {
	return slices.DeleteFunc(slices.Clone(m.jobs), (*job).gone)
}

func (m *JobManager) job(id string) *job {
	if i := slices.IndexFunc(m.jobs, func(j *job) bool { return j.JobID == id }); i >= 0 {
		return m.jobs[i]
	}
	return nil
}

// lead recovers the stored plans, and then runs an application's main().
func (m *JobManager) lead() {
	m.leading = true
	if m.config.highlyAvailable() {
		if m.config.version < 116 && strings.EqualFold(m.config.text(optHAType), "kubernetes") {
			m.Kill(Exit{1, "java.lang.ClassNotFoundException: kubernetes"})
			return
		}
		if m.config.text(optHADir) == "" {
			m.Kill(Exit{1, "Configuration is missing the mandatory parameter: " + optHADir.key})
			return
		}
		data := m.cluster.HA.ensure(m.clusterData())
		data["org.apache.flink.k8s.leader.dispatcher"] = m.cluster.Storage.newID()
		m.recoverJobs(decodeAll[plan](data, planPrefix(m.config.version)))
	}
	if !m.config.session {
		m.application.main()
	}
}

// recoverJobs runs the stored plans. From Flink 2.3 on, those of an application wait for its main().
func (m *JobManager) recoverJobs(plans []plan) {
	for _, p := range plans {
		switch {
		case m.config.version < 203:
			m.recoverJob(p)
		case !p.InApplication:
			m.Kill(Exit{
				239, "java.lang.IllegalStateException: Application ID is missing in the recovered execution plan.",
			})
		case m.config.session:
			m.recoverJob(p)
		default:
			m.application.suspended = append(m.application.suspended, p)
		}
	}
}

// recoverJob runs a stored plan. One that cannot be restored ends the process, and in a session
// stays stored, to do so again.
func (m *JobManager) recoverJob(p plan) {
	lost := len(m.cluster.HA[m.jobData(p.JobID)]) == 0
	j := m.add(p)
	j.pointersLost = lost
	switch failure := j.coordinator.restore(); {
	case failure == "":
	case m.config.session:
		m.Kill(Exit{239, initializationException + failure})
	default:
		j.failToStart(failure)
	}
}

// plan returns what main() makes of its configuration.
func (m *JobManager) plan(jobID string, config Config, release Release) plan {
	name := cmp.Or(config.text(optJobName), "counter")
	// A session knows its tenants by name.
	if strings.Contains(config.text(optArgs), "--unique-name") && !config.session {
		name += "-" + m.cluster.Storage.newID()
	}
	return plan{
		JobID:         jobID,
		Name:          name,
		Options:       config.setInCode(),
		InApplication: config.version >= 203,
		Release:       release,
		Parallelism:   config.submittedParallelism(),
		RestorePath:   config.text(optRestorePath),
		Query:         m.cluster.Storage.compile(config),
		Records:       config.limit("--records"),
		FailAt:        config.limit("--fail-at"),
		Submission:    m.cluster.Storage.newID(),
	}
}

func (m *JobManager) jobID() string {
	if id := m.config.text(optJobID); id != "" {
		return id
	}
	if m.config.highlyAvailable() {
		sum := sha256.Sum256([]byte(m.cluster.ID))
		return hex.EncodeToString(sum[:16])
	}
	return m.cluster.Storage.newID()
}

func (m *JobManager) submit(p plan) *job {
	m.store(p)
	j := m.add(p)
	if failure := j.coordinator.restore(); failure != "" {
		j.failToStart(failure)
	}
	return j
}

func (m *JobManager) store(p plan) {
	if m.config.highlyAvailable() {
		m.cluster.HA.ensure(m.clusterData())[planPrefix(m.config.version)+p.JobID] = encode(p)
	}
}

// add takes a job on, in place of one with its id that has ended.
func (m *JobManager) add(p plan) *job {
	j := newJob(m, p)
	if m.config.session || p.Beside {
		j.app = m.cluster.Tenant(p.Name)
	}
	m.jobs = append(slices.DeleteFunc(m.jobs, func(old *job) bool { return old.JobID == p.JobID }), j)
	j.app.jobs = append(j.app.live(), j)
	m.cluster.owners[m.jobData(p.JobID)] = j.app
	return j
}
