package main

import (
	"os"
	"runtime/debug"
)

// gcPercent lets the heap grow by less than Go would. Nearly all of it is the cache, which stays.
const gcPercent = 40

func tuneMemory() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}
