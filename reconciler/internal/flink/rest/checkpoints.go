package rest

import (
	"context"
	"errors"
	"strings"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// Checkpoints returns the job's latest snapshots.
func (c Client) Checkpoints(ctx context.Context, job v1beta1.JobID) (*flink.Checkpoints, error) {
	path := jobPath(job) + "/checkpoints"
	stats, err := get[struct {
		Latest *flink.Checkpoints `json:"latest"`
		Counts struct {
			Failed int64 `json:"failed"`
		} `json:"counts"`
	}](ctx, c, path)
	switch {
	case notFound(err, "Checkpointing has not been enabled"): // Also said of a job that failed in main().
		return &flink.Checkpoints{Unsupported: true}, nil
	case err != nil:
		return nil, err
	case stats.Latest == nil:
		return nil, errors.New("GET " + path + ": the answer has no latest checkpoints")
	}
	if restored := stats.Latest.Restored; restored != nil && strings.HasPrefix(restored.Path, "holdfast:") {
		stats.Latest.Restored = nil // It is the plugin's empty state.
	}
	stats.Latest.Failed = stats.Counts.Failed
	return stats.Latest, nil
}
