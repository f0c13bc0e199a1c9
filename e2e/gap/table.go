package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// table is Markdown, with a row for each arm. Each is compared with the first.
func table(arms []*arm) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Means of %d rounds ± their standard error (least, median, most).\n\n", len(arms[0].samples))
	text.WriteString("| Upgrade | Edit to last record, s | Gap, s | Of that, before the new Deployment, s " +
		"| Gap against the first row's | Flink's start less the first row's, s |\n|---|---|---|---|---|---|\n")
	for i, a := range arms {
		ratio, delay := "", ""
		if i > 0 {
			ratio = a.against(arms[0], sample.gap, func(own, base float64) float64 { return own / base })
			delay = a.against(arms[0], sample.start, func(own, base float64) float64 { return own - base })
		}
		fmt.Fprintf(&text, "| %s | %s | %s | %s | %s | %s |\n", a.name, summary(a.seconds(sample.notice)),
			summary(a.seconds(sample.gap)), summary(a.seconds(sample.swap)), ratio, delay)
	}
	return text.String()
}

// against compares a part of each sample with that of another arm in the same round.
func (a *arm) against(other *arm, part func(sample) time.Duration, compare func(own, base float64) float64) string {
	values := a.seconds(part)
	for round, base := range other.seconds(part) {
		values[round] = compare(values[round], base)
	}
	return summary(values)
}

func (a *arm) seconds(part func(sample) time.Duration) []float64 {
	values := make([]float64, len(a.samples))
	for i, s := range a.samples {
		values[i] = part(s).Seconds()
	}
	return values
}

func summary(values []float64) string {
	if len(values) == 1 {
		return fmt.Sprintf("%.2f", values[0])
	}
	n := float64(len(values))
	var mean, squares float64
	for _, v := range values {
		mean += v / n
	}
	for _, v := range values {
		squares += (v - mean) * (v - mean)
	}
	sorted, last := slices.Sorted(slices.Values(values)), len(values)-1
	median := (sorted[last/2] + sorted[(last+1)/2]) / 2
	return fmt.Sprintf("%.2f ± %.2f (%.2f, %.2f, %.2f)", mean, math.Sqrt(squares/(n-1)/n), sorted[0], median,
		sorted[last])
}
