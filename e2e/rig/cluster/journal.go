package cluster

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-operator/holdfast/e2e/rig"
)

// entry is a line that Journal.java of e2e/job wrote.
type entry struct {
	Event       string `json:"event"`
	Attempt     string `json:"attempt"`
	Record      int64  `json:"record"`
	Millis      int64  `json:"millis"`
	Count       int64  `json:"count"`
	Expected    int64  `json:"expected"`
	Parallelism int    `json:"parallelism"`
}

func journalFile(job string) string { return job + ".journal" }

// parseJournal sums up a journal by attempt, in the order in which they started.
func parseJournal(journal string) (rig.Output, error) {
	var output rig.Output
	index := map[string]int{}
	for line := range strings.Lines(journal) {
		if !strings.HasSuffix(line, "\n") {
			break // still being written
		}
		var e entry
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			return nil, fmt.Errorf("journal line %q: %w", line, err)
		}
		i, known := index[e.Attempt]
		switch {
		case e.Event == "started" && !known:
			index[e.Attempt] = len(output)
			output = append(output, rig.Attempt{First: e.Record})
		case e.Event == "counted" && known:
			output[i].Last = max(output[i].Last, e.Record)
			output[i].LastAt = time.UnixMilli(e.Millis)
			if output[i].FirstAt.IsZero() {
				output[i].FirstAt = output[i].LastAt
			}
			output[i].Parallelism = e.Parallelism
			if e.Count != e.Expected {
				output[i].Miscounted++
			}
		case e.Event == "durable" && known:
			output[i].Durable = max(output[i].Durable, e.Record)
		default:
			return nil, fmt.Errorf("journal line %q is out of place", line)
		}
	}
	return slices.DeleteFunc(output, func(a rig.Attempt) bool { return a.Last == 0 }), nil
}
