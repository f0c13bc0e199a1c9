package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// BenchmarkCheck is for profiles. It leaves out the program's start, which "make bench" includes.
func BenchmarkCheck(b *testing.B) {
	const jobs = 1000
	original, err := os.ReadFile("../../../e2e/bench/job.yaml")
	if err != nil {
		b.Fatal(err)
	}
	writeAll := func(release string) {
		for i := range jobs {
			name := fmt.Sprint("job-", i)
			text := strings.NewReplacer("job-00000", name, "4.18.2", release).Replace(string(original))
			if err := os.WriteFile(name+".yaml", []byte(text), 0o600); err != nil {
				b.Fatal(err)
			}
		}
	}
	git := func(args ...string) {
		if out, err := exec.CommandContext(b.Context(), "git", args...).CombinedOutput(); err != nil {
			b.Fatalf("git %s: %v\n%s", args, err, out)
		}
	}
	b.Chdir(b.TempDir())
	writeAll("1")
	git("init")
	git("add", "--all")
	git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--message", "Add the jobs")
	writeAll("2")

	b.ReportAllocs()
	for b.Loop() {
		var out bytes.Buffer
		run(b.Context(), []string{"holdfast", "check", "--git-base", "HEAD", "."}, nil, &out, &out)
		if !strings.Contains(out.String(), fmt.Sprintf("Plan: %d to upgrade.", jobs)) {
			b.Fatal(out.String())
		}
	}
}
