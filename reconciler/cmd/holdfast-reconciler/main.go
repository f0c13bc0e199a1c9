// Command holdfast-reconciler runs Flink jobs on Kubernetes, and carries their state across changes.
package main

import (
	"context"
	"errors"
	"fmt"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/distribution/reference"
	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/holdfast-operator/holdfast/reconciler/internal/controller"
	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/jar/fetch"
	"github.com/holdfast-operator/holdfast/reconciler/internal/flink/jar/presign"
	"github.com/holdfast-operator/holdfast/reconciler/internal/gc"
	"github.com/holdfast-operator/holdfast/reconciler/internal/metrics"
	"github.com/holdfast-operator/holdfast/reconciler/internal/runtime/startup"
	"github.com/holdfast-operator/holdfast/reconciler/internal/runtime/workerlimit"
	"github.com/holdfast-operator/holdfast/reconciler/internal/storage/cloud"
	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/program"
)

func main() {
	cmd := &cobra.Command{
		Use:   "holdfast-reconciler",
		Short: "Run Flink jobs on Kubernetes without losing their state",
	}
	cmd.AddCommand(lookupCommand(), installCommand())
	cmd.CompletionOptions.DisableDefaultCmd = true
	image := cmd.Flags().String("image", "",
		"this program's own container `image`, for the pods that look in storage; without it those look-ups are off")

	program.Main(cmd, func(ctx context.Context, env program.Env) error {
		if _, err := reference.ParseNormalizedNamed(*image); *image != "" && err != nil {
			return fmt.Errorf("--image: %w", err)
		}
		return serve(ctx, env, *image)
	})
}

func serve(ctx context.Context, env program.Env, image string) error {
	tuneMemory()
	operator := env.Settings.Current().Operator
	caches := &startup.Caches{
		Informers:     controller.Informers(),
		Timeout:       operator.CacheSyncTimeout,
		StopOnRefusal: operator.StopOnInformerError,
		Clock:         clock.RealClock{},
	}
	options, err := managerOptions(env)
	if err != nil {
		return err
	}
	access, err := startup.NewAccess(env.Cluster, options.Scheme, caches.Informers)
	if err != nil {
		return err
	}
	namespaces := &startup.Namespaces{
		Settings: env.Settings, Access: access, Synced: caches.Synced, Clock: clock.RealClock{},
	}
	if options.Cache, err = controller.CacheOptions(env.Settings.Current(), namespaces.Choose(ctx)); err != nil {
		return err
	}
	options.Cache.DefaultWatchErrorHandler = caches.WatchFailed

	env.Cluster.Wrap(workerlimit.LimitUnhurried())
	mgr, err := manager.New(env.Cluster, options)
	if err != nil {
		return fmt.Errorf("setting up: %w", err)
	}
	caches.Cache = mgr.GetCache()
	sweeper := &gc.Sweeper{
		Settings: env.Settings, Live: mgr.GetAPIReader(), Writer: mgr.GetClient(), Clock: clock.RealClock{},
	}
	canaries := &controller.Canaries{Settings: env.Settings, Cache: mgr.GetCache(), Clock: clock.RealClock{}}
	fleet := metrics.NewFleet(operator, mgr.GetCache(), mgr.Elected(), clock.RealClock{})
	metrics.WatchCaches(ctrlmetrics.Registry, caches)
	metrics.WatchSweeper(ctrlmetrics.Registry, sweeper)
	ctrlmetrics.RegisterRESTClientMetrics(ctrlmetrics.MetricRequestLatency)
	caches.Then = func() error {
		return errors.Join(
			controller.Setup(mgr, env.Settings, image,
				fetch.Fetcher{Download: cloud.Download, Presign: presign.URL}, fleet),
			sweeper.Watch(ctx, mgr.GetCache()), mgr.Add(sweeper), mgr.Add(canaries),
			ctrlmetrics.Registry.Register(fleet),
		)
	}

	if err := errors.Join(
		mgr.Add(caches),
		mgr.Add(namespaces),
		serveReporterPort(mgr, env),
		mgr.AddHealthzCheck("process", healthz.Ping),
		mgr.AddHealthzCheck("canaries", canaries.Check),
		mgr.AddReadyzCheck("caches", caches.Ready),
	); err != nil {
		return fmt.Errorf("setting up: %w", err)
	}
	return mgr.Start(ctx)
}

func managerOptions(env program.Env) (manager.Options, error) {
	options, operator := env.Manager, env.Settings.Current().Operator
	options.MapperProvider = startup.Mapper

	options.LeaderElection, options.LeaderElectionID = operator.LeaderElection, operator.LeaseName
	options.LeaderElectionNamespace = env.Namespace
	options.LeaderElectionReleaseOnCancel = true // Safe, as the process ends with the manager.
	options.LeaseDuration, options.RenewDeadline, options.RetryPeriod = &operator.LeaseDuration,
		&operator.RenewDeadline, &operator.RetryPeriod

	options.Scheme = runtime.NewScheme()
	schemes := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, networkingv1.AddToScheme,
		rbacv1.AddToScheme, certmanagerv1.AddToScheme, v1beta1.AddToScheme)
	if err := schemes.AddToScheme(options.Scheme); err != nil {
		return options, fmt.Errorf("registering the kinds: %w", err)
	}
	return options, nil
}
