package cluster

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// labVariable is the path of e2e/lab/lab, in a run that is in the lab.
const labVariable = "E2E_LAB"

// ErrNoLab is the answer of a cluster whose node does not share this process's network.
var ErrNoLab = errors.New("only the lab's node can reach a server that the test runs")

// gatewayDelay is how long a registry that is down keeps a pull waiting.
const gatewayDelay = 3 * time.Second

// Registry offers one image on loopback. It has only the manifest, as the node has the layers already.
type Registry struct {
	server    *httptest.Server
	manifest  []byte
	mediaType string
	down      atomic.Bool
	delay     atomic.Int64
	waiting   atomic.Int32
}

// StartRegistry serves an image that is on the node under another name. The caller has to close it.
func StartRegistry(ctx context.Context, image string) (*Registry, error) {
	lab := os.Getenv(labVariable)
	if lab == "" {
		return nil, ErrNoLab
	}
	manifest, err := exec.CommandContext(ctx, lab, "manifest", image).Output()
	if err != nil {
		return nil, fmt.Errorf("getting the manifest of %s: %w", image, err)
	}
	var header struct {
		MediaType string `json:"mediaType"`
	}
	if err := json.Unmarshal(manifest, &header); err != nil {
		return nil, fmt.Errorf("reading the manifest of %s: %w", image, err)
	}
	r := &Registry{manifest: manifest, mediaType: header.MediaType}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /v2/counter/manifests/{reference}", r.serveManifest)
	r.server = httptest.NewServer(routes)
	return r, nil
}

func (r *Registry) serveManifest(w http.ResponseWriter, request *http.Request) {
	if r.down.Load() {
		r.waiting.Add(1)
		defer r.waiting.Add(-1)
		pause(request.Context(), gatewayDelay)
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	if byTag := !strings.Contains(request.PathValue("reference"), ":"); byTag { // A pull asks so only once.
		pause(request.Context(), time.Duration(r.delay.Load()))
	}
	w.Header().Set("Content-Type", r.mediaType)
	w.Header().Set("Content-Length", strconv.Itoa(len(r.manifest)))
	w.Header().Set("Docker-Content-Digest", fmt.Sprintf("sha256:%x", sha256.Sum256(r.manifest)))
	_, _ = w.Write(r.manifest) // fails only if the node has hung up
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// Image is a name to pull. Every tag is served.
func (r *Registry) Image(tag string) string {
	return r.server.Listener.Addr().String() + "/counter:" + tag
}

// SetDelay has each pull take that long.
func (r *Registry) SetDelay(d time.Duration) { r.delay.Store(int64(d)) }

// SetDown has pulls fail with 502 after a wait, or work again.
func (r *Registry) SetDown(down bool) { r.down.Store(down) }

// MidPull reports whether a pull is waiting for its 502.
func (r *Registry) MidPull() bool { return r.waiting.Load() > 0 }

// Close stops serving.
func (r *Registry) Close() { r.server.Close() }
