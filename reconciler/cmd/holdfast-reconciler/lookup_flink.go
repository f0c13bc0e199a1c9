package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/render"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/flinkfs"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/lookup"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

// installCommand is what the init container of a look-up pod in a job's image runs.
func installCommand() *cobra.Command {
	return &cobra.Command{
		Use:    lookup.InstallCommand,
		Short:  "Copy this program and the plugin to where a pod in a job's image finds them",
		Args:   cobra.NoArgs,
		Hidden: true,
		RunE: func(*cobra.Command, []string) error {
			jar := filepath.Join(lookup.PluginDir, lookup.PluginJar)
			return errors.Join(copySelf(lookup.Program), os.WriteFile(jar, render.PluginJar, 0o644))
		},
	}
}

func copySelf(to string) error {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	defer func() { _ = self.Close() }()
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, self)
	return errors.Join(err, file.Close())
}

// answerThroughFlink answers with the file systems of the image that this program has been copied into.
func answerThroughFlink(ctx context.Context, q lookup.Query) lookup.Answer {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	version, _ := flinkconf.ParseVersion(string(q.Flink.Version)) // The spec rules report it.
	server, err := flinkfs.Start(ctx, flinkfs.Installation{
		Home: cmp.Or(os.Getenv("FLINK_HOME"), "/opt/flink"), Version: version,
		Jar: filepath.Join(lookup.PluginDir, lookup.PluginJar), WorkDir: lookup.ScratchDir,
	}, q.Options)
	if err != nil {
		return lookup.Answer{Error: err.Error()}
	}
	if !q.Flink.TestPlugin {
		return awaitNetwork(ctx, func() lookup.Answer { return storage.Answer(ctx, q, server.Open) })
	}
	ctx, cancel := context.WithTimeout(ctx, storage.TimeLimit)
	defer cancel()
	fault, err := server.TestPlugin(ctx)
	if err != nil {
		return lookup.Answer{Error: err.Error()}
	}
	return lookup.Answer{PluginFault: fault}
}
