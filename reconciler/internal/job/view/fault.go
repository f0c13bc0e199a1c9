package view

import (
	"slices"
	"strings"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
)

// The reasons of a container that has crashed: again and again, or once.
const (
	CrashLoop = "CrashLoopBackOff"
	Restarted = "Restarted"
)

// The kubelet's reasons for a container that waits on more than time.
var (
	// pullReasons pass when the registry has the image again.
	pullReasons = []string{"ErrImagePull", "ImagePullBackOff", "RegistryUnavailable", "ImageInspectError"}
	// imageReasons do not pass.
	imageReasons = []string{"ErrImageNeverPull", "InvalidImageName"}
	// startReasons come once the image is there.
	startReasons = []string{"CreateContainerConfigError", "CreateContainerError", "RunContainerError", CrashLoop}
)

// Looping reports whether the fault is a container that ends again and again.
func (f Fault) Looping() bool { return f.Reason == CrashLoop }

// Crashed reports whether the fault is a container that has ended, once or again and again.
func (f Fault) Crashed() bool { return f.Reason == Restarted || f.Looping() }

// Refused reports whether the fault is a JobManager that was kept from going back to older state.
func (f Fault) Refused() bool { return strings.Contains(f.Detail, flink.RefusalMark) }

// OfImage reports whether the fault is an image that the node cannot get.
func (f Fault) OfImage() bool {
	return slices.Contains(pullReasons, f.Reason) || slices.Contains(imageReasons, f.Reason)
}

// Lasting reports whether waiting cannot be expected to end the fault.
func (f Fault) Lasting() bool { return f.Looping() || slices.Contains(imageReasons, f.Reason) }

// OfStart reports whether the fault is a container that has its image and cannot start.
func (f Fault) OfStart() bool { return slices.Contains(startReasons, f.Reason) }

func (f Fault) String() string { return f.Reason + ": " + f.Detail }

// Fault is why a pod does not run. The zero value is none.
type Fault struct {
	// Reason is Kubernetes' own word, such as ImagePullBackOff, which other tools look for.
	Reason string
	Detail string
}
