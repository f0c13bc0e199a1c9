// Package flink has the types of Flink's REST API, and reads its stack traces. Package rest makes the calls.
package flink

import (
	"fmt"
	"strings"
	"unicode"
)

// StatusError is an answer that is not a success.
type StatusError struct {
	Code int
	// Cause is the root of the error that Flink gave, if it gave one.
	Cause string
}

func (e *StatusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("status %d: %s", e.Code, e.Cause), ": ")
}

// noFileSystem is what Flink says of a scheme that no plugin serves. The cause of that only speaks of Hadoop.
const noFileSystem = "Could not find a file system implementation for scheme "

// LacksPlugin reports whether a root cause is that of a start through a plugin that has not loaded, or from which
// the job's code has taken its options.
func LacksPlugin(cause string) bool {
	return strings.Contains(cause, noFileSystem+"'holdfast'") ||
		strings.Contains(cause, "were set up without the option holdfast.start.")
}

// RootCause returns the first line of the last cause in a stack trace, which is the user's own.
func RootCause(trace string) string {
	const marker = "\nCaused by: "
	if i := strings.LastIndex(trace, noFileSystem); i >= 0 {
		if end := strings.Index(trace[i:], marker); end >= 0 {
			trace = trace[:i+end]
		}
	}
	if i := strings.LastIndex(trace, marker); i >= 0 {
		trace = trace[i+len(marker):]
	}
	line, _, _ := strings.Cut(trace, "\n")
	return strings.TrimSpace(line)
}

// RefusalMark is in the root cause of a job that the restore guard or the plugin has kept from starting.
const RefusalMark = "holdfast-restore-guard"

const fatalError = "Fatal error occurred in the cluster entrypoint.\n"

// FatalCause returns the root cause of the error that a JobManager's log says it exits for, or "".
func FatalCause(log string) string {
	_, after, _ := strings.Cut(log, fatalError)
	var trace strings.Builder
	for line := range strings.Lines(after) {
		// A message may have more lines, and a new entry of the log begins with its date.
		if unicode.IsDigit(rune(line[0])) {
			break
		}
		trace.WriteString(line)
	}
	return RootCause(trace.String())
}
