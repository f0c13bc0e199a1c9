package model_test

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	. "github.com/holdfast-operator/holdfast/reconciler/internal/simtest"
	api "github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
)

// user makes the edits of a sequence. Some take several steps, with a pause or a fault in between.
type user struct {
	*sequence
	// tokens counts the unique values that have been handed out.
	tokens int
	// restores are the values that restore-from has had.
	restores []string
	// lostKubernetes is true once all but the storage has been lost.
	lostKubernetes bool
}

func (u *user) release() { u.apply(Image("counter:" + u.token())) }

// switchToStateless is refused, unless the job has named no mode so far. It is then the user's answer.
func (u *user) switchToStateless() {
	if u.resource != nil && u.resource.Status.Deployed != nil && u.resource.Status.Deployed.UpgradeMode == "" {
		u.audit.allowStartFrom("")
	}
	u.apply(Mode(Stateless), Restart)
}

func (u *user) releaseWithoutInterval() {
	if u.manifest.Spec.Job.UpgradeMode == "" {
		return // With no mode and no checkpoints, it would be a stateless job.
	}
	u.apply(Option(checkpointInterval, ""))
	u.For(u.duration())
	u.perform(u.faults)
	u.For(u.ticks())
	u.apply(Option(checkpointInterval, "4s"))
}

func (u *user) releaseDefective() {
	name := pick(u, "counter:missing", "counter:fails-in-main", cannotRestore, "counter:keeps-restarting")
	u.tell("  %s", name)
	u.apply(Image(name))
}

func (u *user) toggle() {
	if u.manifest.Spec.Job.Suspended() {
		u.apply(Resume)
	} else {
		u.apply(Suspend)
	}
}

func (u *user) setPaused(on bool) {
	Annotate(api.AnnotationPaused, strconv.FormatBool(on))(u.manifest)
	if u.resource != nil || u.pair != nil { // It may have been deleted meanwhile, which a parent is not.
		u.apply()
	}
}

// source returns a place that the user wants the job to go back to.
func (u *user) source() string {
	path := pick(u, "", u.oldSavepoint())
	u.tell("  from %q", path)
	u.audit.allowStartFrom(path)
	return path
}

// restoreFrom sets the annotation, or runs holdfast recover if the value may have been used before.
// It takes "" for empty state.
func (u *user) restoreFrom(value string) {
	value = cmp.Or(value, "empty")
	used := slices.Contains(u.restores, value)
	if u.restores = append(u.restores, value); u.resource == nil || u.pair != nil || !used {
		u.apply(Annotate(api.AnnotationRestoreFrom, value))
		return
	}
	u.tell("  by holdfast recover")
	recovery := plan.NewRecovery(u.resource, ptr.Deref(u.resource.Status.Deployed, api.Deployed{}),
		plan.RestoreFrom(value))
	u.apply(Annotate(api.AnnotationRecover, recovery.String()))
}

// revertRestoreFrom removes the annotation, and later brings back a value that has acted, as a rollback in Git does.
func (u *user) revertRestoreFrom() {
	if u.resource == nil || u.resource.Status.Deployed == nil || len(u.resource.Status.Deployed.SpentRestores) == 0 {
		return
	}
	value := pick(u, u.resource.Status.Deployed.SpentRestores...)
	u.apply(Annotate(api.AnnotationRestoreFrom, ""))
	u.pause()
	u.restores, u.settling.revertedRestore = append(u.restores, value), true
	u.apply(Annotate(api.AnnotationRestoreFrom, value+pick(u, "", " ")))
}

// recreate prunes the resource, and reverts the prune with all that the manifest had.
func (u *user) recreate() {
	u.delete(pick(u, metav1.DeletePropagationBackground, metav1.DeletePropagationForeground))
	if u.IntN(2) == 0 {
		u.For(u.ticks())
		u.perform(u.faults)
	}
	u.Await("the resource go", func() bool { return u.resource == nil })
	if u.IntN(3) == 0 {
		u.tell("  with another checkpoint folder")
		u.otherFolder()(u.manifest)
	}
	u.createAgain()
}

// otherFolder changes nothing while the manifest's folder is all that leads to the job's history.
func (u *user) otherFolder() Edit {
	if u.lostKubernetes && (u.resource == nil || u.resource.Status.History.Folder == "") {
		return func(*api.FlinkDeployment) {}
	}
	return Option(checkpointDir, "s3://state/checkpoints-"+u.token())
}

// loseKubernetes leaves nothing of an application but its storage, with no word to the reconciler.
// It reports whether it has: of an edit that had yet to be carried out, the history would know nothing.
func (u *user) loseKubernetes() bool {
	if u.session || !u.settling.searchesStorage() || !u.Within(time.Minute, u.served) {
		return false
	}
	u.reconciler.kill(time.Minute)
	u.resource = u.resource.DeepCopy()
	u.resource.Finalizers = nil
	u.put(u.manifest.DeepCopy(), u.resource)
	u.delete(metav1.DeletePropagationBackground)
	u.Await("its pods go", func() bool { return u.resource == nil && len(u.pods()) == 0 })
	_ = u.job.LoseHAData(ctx) // There may be none.
	u.lostKubernetes = true
	return true
}

func (u *user) moveCluster() {
	if u.loseKubernetes() {
		u.createAgain()
	}
}

// restoreBackup brings the resource back with its spec and status of before the last restart.
func (u *user) restoreBackup() {
	if !u.Within(time.Minute, u.served) || u.manifest.Spec.Job.UpgradeMode == Stateless {
		return
	}
	manifest, status := u.manifest.DeepCopy(), u.resource.Status.DeepCopy()
	u.apply(Restart)
	if u.For(tick); !u.loseKubernetes() {
		return
	}
	u.reconciler.kill(10 * time.Second)
	u.manifest = manifest
	u.createAgain()
	restored := u.resource.DeepCopy()
	restored.Status = *status
	u.must(u.Client.Status().Update(ctx, restored))
}

func (u *user) createAgain() {
	u.tell("create it again")
	u.settling.excuse(api.ReasonPriorStateFound)
	if u.manifest.Spec.Job.UpgradeMode == Stateless {
		u.audit.allowStartFrom(u.manifest.Spec.Job.InitialSavepointPath)
	}
	u.apply()
}

func (u *user) token() string {
	u.tokens++
	return strconv.Itoa(u.tokens + 1)
}
