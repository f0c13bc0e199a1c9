// Package action has what a decision can ask for, as data. Package act carries it out.
package action

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/jar"
	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/render"
	"github.com/holdfast-operator/holdfast/reconciler/internal/ha"
	"github.com/holdfast-operator/holdfast/reconciler/internal/job/view"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// Action is one effect on the cluster or on Flink. It is one of the types below.
type Action interface{ action() }

type (
	// AddFinalizer comes before anything is created.
	AddFinalizer struct{}
	// RemoveFinalizer lets a deleted resource go.
	RemoveFinalizer struct {
		// LastStatus, unless it is nil, is written first. If the deletion is Overdue, a failure of that does not count.
		LastStatus *corev1.ConfigMap
		Overdue    bool
	}
	// RemoveLastStatus deletes the one that an earlier resource of this name has left.
	RemoveLastStatus struct{}

	// StopWithSavepoint asks the job to stop with a savepoint.
	StopWithSavepoint struct{ Request flink.StopRequest }
	// CancelJob asks for a job to be cancelled.
	CancelJob struct{ ID v1beta1.JobID }

	// Proceed does nothing. The record has to be stored before the next step is decided.
	Proceed struct{}

	// UploadJar begins to bring a session job's jar to its cluster.
	UploadJar struct{ jar.Staging }

	// RunJar begins to submit a session job.
	RunJar struct{ jar.Launch }

	// DiscardJars removes uploaded jars, and ends background work.
	DiscardJars struct{ IDs, Work []string }

	// Scale gives a standalone cluster another number of TaskManagers.
	Scale struct {
		Deployment view.Object
		Replicas   int32
	}

	// Require gives the adaptive scheduler another parallelism for the job's vertices.
	Require struct{ Requirements flink.Requirements }

	// WriteAutoscalerState creates a ConfigMap for the Apache operator, or replaces its data.
	WriteAutoscalerState struct{ ConfigMap *corev1.ConfigMap }

	// Disown leaves a cluster's objects as the Apache operator expects them.
	Disown struct {
		Deployment view.Object
		Objects    []view.Object
		// JobID, if set, is an id that Flink chose, and that the cluster's next JobManager is to keep.
		JobID v1beta1.JobID
	}

	// DeleteHAData removes all of a cluster's HA data.
	DeleteHAData struct{ Place ha.Place }

	// ScaleDown takes the JobManager's Deployment to no replicas.
	ScaleDown struct{ Deployment view.Object }
	// Delete deletes these very objects, and not others that have since taken their names.
	Delete struct{ Objects []view.Object }

	// Create creates the objects of a cluster that do not exist yet.
	Create struct {
		Objects render.Cluster
		// RemoveGraphs, if set, is HA data to remove the job graphs from first, or the old code would run.
		RemoveGraphs *ha.Place
	}
	// SetGuard turns the restore guard on or off in the live configuration.
	SetGuard struct {
		Guarded bool
		// RestorePath is the path that holds while it is off.
		RestorePath string
		// JobManagers are the pods that are to see the change at once.
		JobManagers []view.Object
	}

	// Relabel gives objects the labels that they lack.
	Relabel struct{ Objects []view.Object }
	// TakeOwnership makes the resource the owner of objects, in the place of its Deployment.
	TakeOwnership struct{ Objects []view.Object }
	// RepairSelector leads a Service back to the JobManager.
	RepairSelector struct{ Service view.MisdirectedService }
	// ForceDelete removes pods without waiting for their node to confirm that they have ended.
	ForceDelete struct{ Pods []view.Object }
	// CreateHelperPod creates a helper pod, in the first of its forms that is admitted.
	CreateHelperPod struct{ Forms render.HelperForms }
)

func (AddFinalizer) action()         {}
func (RemoveFinalizer) action()      {}
func (RemoveLastStatus) action()     {}
func (StopWithSavepoint) action()    {}
func (CancelJob) action()            {}
func (ScaleDown) action()            {}
func (Delete) action()               {}
func (Create) action()               {}
func (SetGuard) action()             {}
func (Relabel) action()              {}
func (TakeOwnership) action()        {}
func (RepairSelector) action()       {}
func (ForceDelete) action()          {}
func (CreateHelperPod) action()      {}
func (Proceed) action()              {}
func (UploadJar) action()            {}
func (RunJar) action()               {}
func (DiscardJars) action()          {}
func (Scale) action()                {}
func (DeleteHAData) action()         {}
func (Disown) action()               {}
func (Require) action()              {}
func (WriteAutoscalerState) action() {}
