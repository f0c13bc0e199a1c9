package autoscale

import (
	"math"
	"slices"
	"time"
)

// series is one value over a window.
type series []point

type point struct {
	at    time.Time
	value float64
}

func (w Window) series(value func(sample) float64) series {
	points := make(series, len(w.samples))
	for i, s := range w.samples {
		points[i] = point{s.at, value(s)}
	}
	return points
}

// of returns a series of the vertex with the given index.
func (w Window) of(vertex int, value func(vertexSample) float64) series {
	return w.series(func(s sample) float64 { return value(s.vertices[vertex]) })
}

// rate returns the change a second between the first and the last known value.
func (s series) rate() float64 {
	known := slices.DeleteFunc(slices.Clone(s), func(p point) bool { return !finite(p.value) })
	if len(known) < 2 {
		return unknown
	}
	first, last := known[0], known[len(known)-1]
	return (last.value - first.value) / last.at.Sub(first.at).Seconds()
}

func (s series) mean() float64 { return s.meanOfAtLeast(1) }

// meanOfAtLeast returns the mean of the finite values, if there are enough. With none, it is infinite if any value is.
func (s series) meanOfAtLeast(enough int) float64 {
	sum, count, infinite := 0.0, 0, false
	for _, p := range s {
		if finite(p.value) {
			sum, count = sum+p.value, count+1
		}
		infinite = infinite || math.IsInf(p.value, 1)
	}
	switch {
	case count == 0 && infinite:
		return math.Inf(1)
	case count < max(1, enough):
		return unknown
	default:
		return sum / float64(count)
	}
}
