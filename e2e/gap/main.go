// Command gap measures how long a job on real Flink gives no output during an upgrade: by Holdfast,
// and by a script that takes the same steps and waits for no timer. Run it with "make bench-gap".
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/holdfast-operator/holdfast/e2e/rig"
	"github.com/holdfast-operator/holdfast/e2e/rig/cluster"
)

const flink = rig.Flink21

// The two jobs run side by side, and one idles while the other is upgraded.
var (
	managedJob  = client.ObjectKey{Namespace: "gap-holdfast", Name: "counter"}
	scriptedJob = client.ObjectKey{Namespace: "gap-script", Name: "counter"}
)

func main() {
	rounds := flag.Int("rounds", 8, "how often each kind of upgrade is measured")
	pull := flag.Duration("pull", 30*time.Second, "how long the slow registry takes; 0 leaves those upgrades out")
	plugin := flag.Bool("plugin", false, "compare restarts with and without the plugin, and nothing else")
	flag.Parse()
	if *rounds < 1 || *pull < 0 {
		log.Fatal("-rounds has to be 1 or more, and -pull 0 or more")
	}
	log.SetFlags(log.Ltime | log.Lmicroseconds)
	logf.SetLogger(logr.Discard())

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, *rounds, *pull, *plugin)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, rounds int, pull time.Duration, plugin bool) (err error) {
	site, err := cluster.Start(ctx, os.Stderr)
	if err != nil {
		return err
	}
	defer func() {
		_, removal := site.Kubectl().Run(context.WithoutCancel(ctx), nil,
			"delete", "namespace", "--ignore-not-found", "--timeout=5m", managedJob.Namespace, scriptedJob.Namespace)
		err = errors.Join(err, removal)
	}()
	images := site.Images(flink)
	registry, err := cluster.StartRegistry(ctx, images[0])
	if err != nil {
		return err
	}
	defer registry.Close()
	registry.SetDelay(pull)

	holdfast, script, err := startJobs(ctx, site)
	if err != nil {
		return err
	}
	// Each job starts on the first image, and each round brings it to the other.
	onNode := func(round int) string { return images[(round+1)%2] }
	arms := []*arm{
		{name: "Script", job: script, image: onNode},
		{name: "Holdfast", job: holdfast, image: onNode},
	}
	if pull > 0 {
		unseen := func(int) string { return registry.Image(fmt.Sprint(time.Now().Unix())) }
		arms = append(arms, &arm{name: "Holdfast, slow registry", job: holdfast, image: unseen})
	}
	if plugin {
		arms = []*arm{
			{name: "Without the plugin", job: restarted{holdfast, false}, image: onNode},
			{name: "With the plugin", job: restarted{holdfast, true}, image: onNode},
		}
	}

	order := slices.Clone(arms)
	for round := range rounds {
		for _, a := range order {
			s, err := measure(ctx, site, a.job, a.image(round))
			if err != nil {
				return fmt.Errorf("%s, round %d: %w", a.name, round+1, err)
			}
			log.Printf("Round %d, %s: %s", round+1, a.name, s)
			a.samples = append(a.samples, s)
		}
		slices.Reverse(order)
	}
	fmt.Print(table(arms))
	return nil
}

func startJobs(ctx context.Context, site *cluster.Rig) (holdfast *managed, script job, err error) {
	for _, key := range []client.ObjectKey{managedJob, scriptedJob} {
		if err := site.CreateNamespace(ctx, key.Namespace); err != nil {
			return nil, nil, err
		}
	}
	if holdfast, err = startManaged(ctx, site); err != nil {
		return nil, nil, fmt.Errorf("starting Holdfast's job: %w", err)
	}
	if script, err = startScripted(ctx, site); err != nil {
		return nil, nil, fmt.Errorf("starting the script's job: %w", err)
	}
	for _, j := range []job{holdfast, script} {
		if _, err := awaitRest(ctx, site, j, 0); err != nil {
			return nil, nil, err
		}
	}
	return holdfast, script, nil
}
