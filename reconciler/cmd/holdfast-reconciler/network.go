package main

import (
	"context"
	"regexp"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
)

// A pod's network may come up after its containers have started, as behind a service mesh's sidecar.
// A new pod would only race it again, so this one waits.
const networkTimeout, networkPoll = 30 * time.Second, 2 * time.Second

// unreachable matches the words of Go, Java and Envoy for a connection that failed. The libraries that fetch
// credentials keep only the text of such an error.
var unreachable = regexp.MustCompile(
	`dial (tcp|udp)|[Cc]onnection (refused|reset)|\bEOF\b|upstream connect error|no healthy upstream`)

// awaitNetwork asks again while storage cannot be reached. Every query can be repeated.
func awaitNetwork(ctx context.Context, ask func() lookup.Answer) (answer lookup.Answer) {
	// If the time runs out, the last answer has the cause.
	_ = wait.PollUntilContextTimeout(ctx, networkPoll, networkTimeout, true, func(context.Context) (bool, error) {
		answer = ask()
		return !unreachable.MatchString(answer.Error), nil
	})
	return answer
}
