package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-operator/holdfast/reconciler/internal/storage"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/cloud"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
)

// lookupCommand is what a look-up pod runs. It fails only if it cannot leave its answer, as a
// failed pod would set off alerts.
func lookupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:    lookup.Command,
		Short:  "Answer the query in $" + lookup.QueryVariable + " from a job's storage",
		Args:   cobra.NoArgs,
		Hidden: true,
	}
	file := cmd.Flags().String("answer-file", corev1.TerminationMessagePathDefault, "the `file` that gets the answer")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		answer := answerQuery(cmd.Context(), os.Getenv(lookup.QueryVariable)).Encode()
		cmd.Println(answer)
		if err := os.WriteFile(*file, []byte(answer), 0o600); err != nil {
			return fmt.Errorf("leaving the answer: %w", err)
		}
		return nil
	}
	return cmd
}

func answerQuery(ctx context.Context, encoded string) lookup.Answer {
	query, err := lookup.DecodeQuery(encoded)
	if err != nil {
		return lookup.Answer{Error: err.Error()}
	}
	return query.WithSecrets(os.DirFS(lookup.SecretsDir), func(q lookup.Query) lookup.Answer {
		if q.Flink != nil {
			return answerThroughFlink(ctx, q)
		}
		return awaitNetwork(ctx, func() lookup.Answer { return storage.Answer(ctx, q, cloud.Open) })
	})
}
