package decide

import "github.com/holdfast-operator/holdfast/shared/api/v1beta1"

// NotSupported returns the outcome of a resource that Holdfast leaves alone. what is a plural.
func NotSupported(what string) Outcome {
	return Outcome{Stalled, v1beta1.ReasonNotSupportedYet, what +
		" are not supported yet, so this spec is not acted on"}
}

func notSupported(what string) *Outcome { return new(NotSupported(what)) }
