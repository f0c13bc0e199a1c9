package model_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"

	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// sequence is a world in which edits and faults come at random.
type sequence struct {
	*world
	dice
	// edits and faults are what it chooses from.
	edits, faults []choice

	user     *user
	inject   *injector
	settling *settling
}

// newSequence draws from the stream of random numbers that a seed and a stream number name.
func newSequence(w *world, seed, stream uint64) *sequence {
	s := &sequence{world: w, dice: dice{rand.New(rand.NewPCG(seed, stream))}} //nolint:gosec // It has to be repeatable.
	s.user = &user{sequence: s}
	s.settling = &settling{world: w, user: s.user}
	s.inject = &injector{world: w, dice: s.dice, settling: s.settling}
	return s
}

func playSeed(seed uint64) error {
	return play(seed, func(w *world) {
		s := newSequence(w, seed, 0)
		s.edits, s.faults = edits, faults
		w.job.WithAudit(func(a *model.Audit) { a.ExcusesStoredPlan = true })
		s.begin(kinds[seed%uint64(len(kinds))], seed/uint64(len(kinds))%4 != 3)
		for range 2 + s.IntN(4) {
			s.perform(pick(s, s.edits, s.faults))
			s.pause()
		}
		s.tell("faults stop")
		s.Wire.Faults = nil
		s.fireTimers(never)
		s.settling.conclude()
		s.apply(Option(periodicSavepoints, ""))
		s.Await("the snapshots come to rest", func() bool {
			return s.snapshots.atRest() || s.settling.cannotSavepoint()
		})
		if s.audit.leaked != "" {
			s.fail("the operator's header was sent to %s", s.audit.leaked)
		}
	})
}

// kinds are what the job may be, by its seed. Each returns its edits to the first manifest.
var kinds = []func(*sequence) []Edit{
	(*sequence).asNative, (*sequence).asSessionJob, (*sequence).asNative, (*sequence).withSnapshots,
	(*sequence).asNative, (*sequence).asSessionJob, (*sequence).withAutoscaler, (*sequence).asStandalone,
}

func (s *sequence) asNative() []Edit { return s.sometimesOnZooKeeper() }

func (s *sequence) asSessionJob() []Edit {
	s.tell("  in a session")
	s.session, s.edits, s.faults = true, slices.Concat(s.edits, sessionEdits), slices.Concat(s.faults, sessionFaults)
	return nil
}

func (s *sequence) asStandalone() []Edit {
	if s.IntN(2) == 0 {
		s.tell("  standalone")
		return []Edit{standalone}
	}
	s.tell("  standalone and reactive")
	scale := choice{"scale", func(s *sequence) { s.apply(reactive(1 + *s.manifest.Spec.TaskManager.Replicas%3)) }}
	s.edits = slices.Concat(s.edits, slices.Repeat([]choice{scale}, 6))
	return []Edit{standalone, reactive(1)}
}

func (s *sequence) withSnapshots() []Edit {
	period, resources := pick(s, "", "20s"), pick(s, "true", "true", "false")
	s.tell("  keeping one savepoint, with a period of %q, and resources %s", period, resources)
	s.edits, s.faults = slices.Concat(s.edits, snapshotEdits, snapshotEdits), slices.Concat(s.faults, snapshotFaults)
	if s.IntN(3) == 0 {
		s.asSessionJob()
	}
	return []Edit{
		keepOne, Option(savepointDir, "s3://state/savepoints"), Option(periodicSavepoints, period),
		Option(snapshotResources, resources),
	}
}

// begin creates the job, and more often than not lets it gain state.
func (s *sequence) begin(kind func(*sequence) []Edit, withPlugin bool) {
	m, v := pick(s, Savepoint, Savepoint, Savepoint, LastState, LastState, LastState, Stateless, ""),
		pick[api.FlinkVersion](s, "v1_18", "v1_20", "v2_1", "v2_3", "v2_3")
	setup, words := []Edit{Mode(m), Version(v)}, []string{string(m), string(v)}
	for _, variant := range []struct {
		name string
		edit Edit
	}{
		{"no HA", noHA},
		{"no savepoint folder", Option(savepointDir, "")},
		{"rollback", Option(rollback, "true")},
		{"restart of failed jobs", Option(restartFailed, "true")},
		{"a savepoint on deletion", Option(savepointOnDeletion, "true")},
	} {
		if s.IntN(4) == 0 && (m != Savepoint || variant.name != "no savepoint folder") {
			setup, words = append(setup, variant.edit), append(words, variant.name)
		}
	}
	if withPlugin {
		s.faults = slices.Concat(s.faults, slices.Repeat(pluginFaults, 3))
	} else {
		setup, words = append(setup, Option(plugin, "false")), append(words, "no plugin")
	}
	code := func(*api.FlinkDeployment) {}
	switch s.IntN(6) {
	case 0:
		code, words = Args("--unique-name"), append(words, "a new name at each start")
	case 1:
		code, words = withChangelog, append(words, "changelog state")
	}
	if s.IntN(6) == 0 {
		s.reconciler.searchImage, words = "", append(words, "no look-ups")
	} else {
		s.FollowDeletions()
	}
	s.tell("create: %s", strings.Join(words, ", "))
	s.apply(slices.Concat(setup, kind(s), []Edit{code})...)
	if s.IntN(5) == 0 {
		s.pause()
	} else {
		s.Await("the first checkpoint", s.arrived)
	}
}

func (s *sequence) perform(choices []choice) {
	if s.served() {
		s.job.WithAudit((*model.Audit).ForbidRewinds)
	}
	c := pick(s, choices...)
	s.tell("%s", c.name)
	c.do(s)
	s.stride = tick
}

// pause has the next step come at once, in the middle of what the last has set off, or after it.
func (s *sequence) pause() {
	switch s.IntN(5) {
	case 0:
	case 1:
		s.For(tick)
		s.Within(time.Minute, s.arrived)
	default:
		s.For(s.ticks())
	}
}

var _ = DescribeTable("It keeps its promises through random edits and faults", Label("model"),
	func(play func(uint64) error, oneIn uint64) {
		var failed []uint64
		seed := *firstSeed
		for ; seed < *firstSeed+*sequences && len(failed) < *failures; seed++ {
			if seed%oneIn != 0 {
				continue
			}
			if err := play(seed); err != nil {
				failed = append(failed, seed)
				fmt.Printf("\nseed %d: %v\n\n", seed, err)
			}
		}
		if len(failed) > 0 {
			Fail(
				fmt.Sprintf("%d of %d sequences failed, with the seeds %v. Replay one with: make model FIRST=%d "+
					"SEQUENCES=1 MODEL_FLAGS=-calls", len(failed), seed-*firstSeed, failed, failed[0]))
		}
		AddReportEntry(fmt.Sprintf("one in %d of %d seeds from %d, and no violation", oneIn, *sequences, *firstSeed))
	},
	Entry("of a job", playSeed, uint64(1)),
	Entry("of a blue/green deployment", Label("bluegreen"), playSwitches, uint64(8)),
)
