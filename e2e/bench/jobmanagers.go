package main

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// The JobManagers have an address of their own on the loopback interface, so that they can have Flink's port.
const (
	jobManagersHost    = "127.80.81.1"
	jobManagersAddress = jobManagersHost + ":8081"
	jobManagersURL     = "http://" + jobManagersAddress
)

const checkpointInterval = 10 * time.Second

// hangingShare is of how many JobManagers one hangs, when any does.
const hangingShare = 10

func (j job) hangs() bool { return j%hangingShare == hangingShare-1 }

// jobManagers answers for every job of the fleet, by host name, as the simulator does for the original.
type jobManagers struct {
	original http.RoundTripper
	began    time.Time
	hanging  atomic.Bool
	// looks counts the answered requests for the list of jobs.
	looks atomic.Int64

	mutex sync.Mutex
	// answers hold until the next checkpoint, which epoch counts.
	answers map[string]answer
	epoch   int
	asked   map[job]bool
	first   time.Time
}

type answer struct {
	code int
	body []byte
}

func newJobManagers(original http.RoundTripper) *jobManagers {
	return &jobManagers{original: original, began: time.Now(), answers: map[string]answer{}, asked: map[job]bool{}}
}

func (m *jobManagers) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.URL.Path = strings.TrimPrefix(r.URL.Path, "/v1") // Flink serves each path with and without it.
	w.Header().Set("Content-Type", "application/json")
	var j job
	_, err := fmt.Sscanf(r.Host, "job-%5d", &j)
	switch path := r.URL.Path; {
	case err == nil && m.hanging.Load() && j.hangs():
		<-r.Context().Done()
	case err == nil && r.Method == http.MethodPost && strings.HasSuffix(path, "/stop"):
		w.WriteHeader(http.StatusAccepted)
		_, _ = io.WriteString(w, `{"request-id":"0"}`)
	case err == nil && strings.Contains(path, "/savepoints/"):
		_, _ = io.WriteString(w, `{"status":{"id":"IN_PROGRESS"}}`)
	case err == nil && path == "/taskmanagers":
		// The simulator says too little of each for Flink's own client, and no operator acts on them.
		_, _ = io.WriteString(w, `{"taskmanagers":[]}`)
	case err == nil && r.Method == http.MethodGet:
		m.serveAsOriginal(w, r, j)
	default:
		http.Error(w, "the fleet does not expect "+r.Method+" "+path, http.StatusNotImplemented)
	}
}

func (m *jobManagers) serveAsOriginal(w http.ResponseWriter, r *http.Request, j job) {
	a, err := m.answer(j, r)
	switch {
	case err != nil:
	case strings.HasSuffix(r.URL.Path, "/jobs/overview"):
		m.looks.Add(1)
	case strings.HasSuffix(r.URL.Path, "/checkpoints"):
		// That ends a look. The next is at another host, and so cannot have this connection.
		w.Header().Set("Connection", "close")
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	w.WriteHeader(a.code)
	_, _ = strings.NewReplacer(j.renames()...).WriteString(w, string(a.body)) // Fails only if the caller has hung up.
}

func (m *jobManagers) answer(j job, r *http.Request) (answer, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if len(m.asked) == 0 {
		m.first = time.Now()
	}
	m.asked[j] = true
	if epoch := int(time.Since(m.began) / checkpointInterval); epoch != m.epoch {
		m.epoch = epoch
		clear(m.answers)
	}
	if a, ok := m.answers[r.URL.RequestURI()]; ok {
		return a, nil
	}
	names := j.renames()
	slices.Reverse(names)
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host = "http", strings.NewReplacer(names...).Replace(r.Host)
	response, err := m.original.RoundTrip(r)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	a := answer{code: response.StatusCode}
	if a.body, err = io.ReadAll(response.Body); err == nil && strings.HasSuffix(r.URL.Path, "/checkpoints") {
		a.body, err = advanceCheckpoints(a.body, 1000+m.epoch)
	}
	if err == nil {
		m.answers[r.URL.RequestURI()] = a
	}
	return a, err
}

// countAnew forgets which JobManagers have answered.
func (m *jobManagers) countAnew() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	clear(m.asked)
}

func (m *jobManagers) answered() int {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return len(m.asked)
}

func (m *jobManagers) firstAsked() time.Time {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.first
}

// hang begins or ends the hanging. At its end, those that hung count as not having answered.
func (m *jobManagers) hang(hanging bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.hanging.Store(hanging)
	maps.DeleteFunc(m.asked, func(j job, _ bool) bool { return j.hangs() })
}
