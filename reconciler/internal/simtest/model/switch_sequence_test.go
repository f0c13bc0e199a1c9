package model_test

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-operator/holdfast/e2e/sim/model"
	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// switchEdits and switchFaults are what a FlinkBlueGreenDeployment meets with.
var (
	switchEdits = append(named(edits,
		"release a sound image", "release a sound image in a mode", "release a defective image", "rescale",
		"change restartNonce",
		"switch to savepoint mode", "switch to last-state mode", "switch to stateless mode by mistake",
		"suspend or resume", "redeploy", "abort", "pause"),
		choice{"delete a side", func(s *sequence) { s.pair.deleteSide(pick(s, colors...)) }},
		choice{"edit a side", func(s *sequence) { s.pair.editSide(pick(s, colors...), Image("counter:by-hand")) }},
		choice{"delete all snapshots", func(s *sequence) { s.snapshots.deleteAll() }},
		choice{"release a sound image, and go on in the middle", func(s *sequence) {
			s.user.release()
			s.For(s.ticks() + s.ticks())
		}},
	)
	switchFaults = append(named(faults,
		"the reconciler is down", "a call is to go wrong", "the reconciler is to be killed", "some calls fail",
		"reads of HA data fail",
		"writes of the status fail", "the cache stands still"),
		// There may be none.
		choice{
			"a side's JobManager crashes", func(s *sequence) {
				_ = s.pair.jobs[pick(s, colors...)].CrashJobManager(ctx)
			},
		},
		choice{"a side's tasks fail", func(s *sequence) { s.inject.troubledSide(model.Faults{TasksFail: true}) }},
		choice{"the new side of a switch fails late", byUser((*user).failLate)},
		choice{"a side's savepoints fail", func(s *sequence) {
			s.inject.troubledSide(model.Faults{SavepointsFail: true})
		}},
		choice{"a side's checkpoints fail", func(s *sequence) {
			s.inject.troubledSide(model.Faults{CheckpointsFail: true})
		}},
	)
)

func named(choices []choice, names ...string) []choice {
	return slices.DeleteFunc(slices.Clone(choices), func(c choice) bool { return !slices.Contains(names, c.name) })
}

func (in *injector) troubledSide(faults model.Faults) {
	job := in.pair.jobs[pick(in, colors...)]
	in.during(func(on bool) {
		if in.troubles.Flink = faults; !on {
			in.troubles.Flink = model.Faults{}
		}
		job.SetFaults(in.troubles)
	})
}

// failLate has the new side's tasks fail at some time after its first checkpoint.
func (u *user) failLate() {
	u.pair.configuration[deletionDelay] = pick(u, "0s", "20s", "90s")
	u.release()
	proven := func() bool { return u.pair.phase() != "" && !u.pair.parent.Status.Switch.ProvenAt.IsZero() }
	if u.Within(2*time.Minute, proven) {
		color := u.pair.parent.Status.Switch.To.Color
		u.For(u.ticks())
		u.inject.during(func(on bool) { u.pair.trouble(color, model.Faults{TasksFail: on}) })
	}
}

// retiresOnlyForWorkingSide is a [fault] that breaks no call.
// It fails if the old side is deleted while the new one is down.
func (p *pair) retiresOnlyForWorkingSide(c Call) (Fate, func()) {
	if c.Verb != "delete" || p.phase() != api.SwitchRetiring {
		return Answered, nil
	}
	old := p.sides[p.activeColor().Other()]
	if old != nil && old.DeletionTimestamp == nil && c.Name == old.Name && !p.processes(p.activeColor()) {
		p.fail("%s is deleted while the new side does not run", c.Name)
	}
	return Answered, nil
}

// playSwitches is [playSeed] for a FlinkBlueGreenDeployment. Whatever has happened, one sound
// release has to end with one side that runs it, and with no state lost.
func playSwitches(seed uint64) error {
	return play(seed, func(w *world) {
		s := newSequence(w, seed, 1)
		manifest, edits := []Edit{
			Mode(pick(s, Savepoint, LastState)), Option("kubernetes.operator.savepoint.dispose-on-delete", "true"),
		}, switchEdits
		twoSided(w)
		w.Wire.Faults = append(w.Wire.Faults, w.pair.retiresOnlyForWorkingSide)
		if s.IntN(3) == 0 {
			s.tell("  autoscaled")
			s.load.callFor(1)
			manifest = append(manifest, autoscaled, pick(s, adaptive, Version("v1_20")))
			edits = slices.Concat(edits,
				slices.Repeat(named(autoscalerEdits, "the load steps", "reset the autoscaler"), 3))
		}
		applies(manifest...)(w)
		for range 3 + s.IntN(4) {
			s.perform(pick(s, edits, edits, switchFaults))
			s.pause()
		}
		s.tell("faults stop")
		s.Wire.Faults = []Fault{w.pair.retiresOnlyForWorkingSide}
		s.fireTimers(never)
		s.reconciler.upAt = 0
		s.reconciler.wake()
		s.Advance(tick) // Or an abort that is still unseen would be taken for the last release.
		s.Await("the resource come to rest", func() bool {
			_, stalled := s.outcome()
			return s.arrived() || stalled && s.pair.phase() == ""
		})
		if s.pair.lostSide && s.reason() == api.ReasonPriorStateFound { // It had moved on since its savepoint.
			s.pair.editSide(s.pair.activeColor(), Annotate(api.AnnotationRestoreFrom, "latest"))
		}
		s.apply(Mode(Savepoint), Resume)
		s.user.release()
		s.Await("the last release", s.arrived)
		s.quiesce()
		s.pair.deleteParent(pick(s, metav1.DeletePropagationBackground, metav1.DeletePropagationForeground))
	})
}
