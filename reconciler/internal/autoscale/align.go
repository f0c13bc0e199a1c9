package autoscale

import (
	"strings"

	"github.com/holdfast-operator/holdfast/shared/settings"
)

// alignment is a way to pick a parallelism over which key groups or partitions spread well.
type alignment struct {
	off bool
	// exact takes only a divisor of their number, and not also whatever gives the fullest subtask fewer.
	exact bool
	// fallsBack looks below the wanted parallelism if there is nothing above.
	fallsBack bool
}

func alignmentOf(options *settings.Autoscaler) alignment {
	switch old := strings.ToUpper(options.OldAlignment); {
	case options.Alignment != "":
		return alignment{off: options.Alignment == "OFF", exact: options.Alignment == "EVENLY_SPREAD"}
	case old == "EVENLY_SPREAD", old == "MAXIMIZE_UTILISATION":
		return alignment{exact: old == "EVENLY_SPREAD", fallsBack: true}
	default:
		return alignment{}
	}
}

// span is the parallelisms that a vertex may have.
type span struct{ lowest, highest int }

// align returns the parallelism to take for a wanted one, and whether it had to settle for one that is less use.
func (a alignment) align(m measured, wanted int, allowed span) (aligned int, settled bool) {
	units := m.partitions
	if units == 0 && m.keyed() {
		units = m.MaxParallelism
	}
	if a.off || units == 0 || wanted == m.Parallelism {
		return wanted, false
	}
	up, last := wanted > m.Parallelism, min(units, allowed.highest)
	if !up {
		last = min(last, m.Parallelism)
	}
	for q := wanted; q <= last; q++ {
		if units%q == 0 || !a.exact && units/q < units/wanted {
			return q, false
		}
	}
	if !a.fallsBack {
		return wanted, false
	}
	aligned = max(fewestAlike(units, wanted), allowed.lowest)
	if aligned > m.Parallelism != up {
		aligned = m.Parallelism
	}
	return aligned, aligned != wanted
}

// fewestAlike returns the lowest parallelism at which the fullest subtask has about as many units as at the wanted one.
func fewestAlike(units, wanted int) int {
	for q := wanted; q > 0; q-- {
		switch {
		case units/q <= units/wanted:
		case units%q == 0:
			return q
		default:
			return q + 1
		}
	}
	return 0
}
