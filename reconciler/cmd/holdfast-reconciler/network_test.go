package main

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
)

var _ = It("look answers from behind a sidecar that drops the first connections", func(ctx SpecContext) {
	const dropped = 4 // One more than the library tries.
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) <= dropped {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, "<ListBucketResult></ListBucketResult>")
	}))
	DeferCleanup(server.Close)

	query := lookup.Query{
		History: &lookup.ReadHistory{
			CheckpointDirs: []string{"s3://state/checkpoints"}, Namespace: "shop", Name: "orders",
		},
		Options: map[string]string{
			"s3.endpoint": server.URL, "s3.path.style.access": "true", "s3.region": "us-east-1",
			"s3.access-key": "test-access", "s3.secret-key": "test-secret",
		},
	}
	Expect(answerQuery(ctx, query.Encode())).To(BeZero())
	Expect(requests.Load()).To(BeNumerically(">", dropped))
})

func TestALookUpWaitsForTheNetworkAndForNothingElse(t *testing.T) {
	refused := (&net.OpError{Op: "dial", Net: "tcp", Err: io.ErrClosedPipe}).Error()
	for name, c := range map[string]struct {
		failure, answer string
		lasts, takes    time.Duration
	}{
		"a sidecar that takes 20 s": {failure: refused, lasts: 20 * time.Second, takes: 20 * time.Second},
		"a proxy with no routes yet": {
			failure: "503: no healthy upstream", lasts: 4 * time.Second, takes: 4 * time.Second,
		},
		"an endpoint that is down": {failure: refused, lasts: time.Hour, answer: refused, takes: networkTimeout},
		"a refusal":                {failure: "403: AccessDenied", lasts: time.Hour, answer: "403: AccessDenied"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, start := NewWithT(t), time.Now()
				answer := awaitNetwork(t.Context(), func() lookup.Answer {
					if time.Since(start) < c.lasts {
						return lookup.Answer{Error: c.failure}
					}
					return lookup.Answer{}
				})
				g.Expect(answer.Error).To(Equal(c.answer))
				g.Expect(time.Since(start)).To(Equal(c.takes))
			})
		})
	}
}
