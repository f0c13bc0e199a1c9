version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - forbidigo
    - forcetypeassert
    - ginkgolinter
    - gocognit
    - gocritic
    - godox
    - intrange
    - lll
    - loggercheck
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign

  settings:
    depguard:
      rules:
        shared:
          files: ["${base-path}/shared/**"]
          deny:
            - {pkg: github.com/holdfast-operator/holdfast/webhook, desc: shared imports neither program}
            - {pkg: github.com/holdfast-operator/holdfast/reconciler, desc: shared imports neither program}
        webhook:
          files: ["${base-path}/webhook/**"]
          deny:
            - {pkg: github.com/holdfast-operator/holdfast/reconciler, desc: what both programs need belongs in shared}
        reconciler:
          files: ["${base-path}/reconciler/**"]
          deny:
            - {pkg: github.com/holdfast-operator/holdfast/webhook, desc: what both programs need belongs in shared}
        product:
          files: ["${base-path}/shared/**", "${base-path}/webhook/**", "${base-path}/reconciler/**", "!$test",
            "!${base-path}/reconciler/internal/simtest/**"]
          deny:
            - {pkg: github.com/holdfast-operator/holdfast/e2e, desc: the product does not know that it is being tested}
        # The layers of docs/architecture.md. Each rule names what is above it.
        effects:
          files:
            - "${base-path}/reconciler/internal/**"
            - "!${base-path}/reconciler/internal/controller/**"
            - "!${base-path}/reconciler/internal/simtest/**"
            - "!$test"
          deny:
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/controller, desc: &effects only the program and tests wire the rest together}
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/simtest, desc: *effects}
        decisions:
          files:
            - "${base-path}/reconciler/internal/job/**"
            - "${base-path}/reconciler/internal/bluegreen/**"
            - "${base-path}/reconciler/internal/snapshot/**"
            - "${base-path}/reconciler/internal/autoscale/**"
            - "!${base-path}/reconciler/internal/job/observe/**"
            - "!${base-path}/reconciler/internal/job/act/**"
            - "!${base-path}/reconciler/internal/job/preflight/**"
            - "!${base-path}/reconciler/internal/autoscale/collect/**"
            - "!$test"
          deny:
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/job/observe, desc: &decisions a decision neither reads nor acts}
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/job/act$, desc: *decisions}
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/job/preflight, desc: *decisions}
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/autoscale/collect, desc: *decisions}
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/status, desc: *decisions}
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/metrics, desc: *decisions}
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/gc, desc: *decisions}
        clients:
          files:
            - "${base-path}/reconciler/internal/flink/**"
            - "${base-path}/reconciler/internal/ha/**"
            - "${base-path}/reconciler/internal/storage/**"
            - "${base-path}/reconciler/internal/runtime/**"
            - "${base-path}/reconciler/internal/outcome/**"
            - "!$test"
          deny:
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/job, desc: &clients clients and types know of no decision}
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/bluegreen, desc: *clients}
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/snapshot, desc: *clients}
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/autoscale, desc: *clients}
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/status, desc: *clients}
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/metrics, desc: *clients}
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/gc, desc: *clients}
        pure:
          files:
            - "${base-path}/shared/**"
            - "${base-path}/reconciler/internal/job/**"
            - "${base-path}/reconciler/internal/bluegreen/**"
            - "${base-path}/reconciler/internal/snapshot/**"
            - "${base-path}/reconciler/internal/autoscale/**"
            - "${base-path}/reconciler/internal/flink/*.go"
            - "${base-path}/reconciler/internal/flink/render/**"
            - "${base-path}/reconciler/internal/flink/jar/*.go"
            - "${base-path}/reconciler/internal/ha/*.go"
            - "${base-path}/reconciler/internal/storage/lookup/**"
            - "${base-path}/reconciler/internal/outcome/**"
            - "${base-path}/webhook/internal/cli/doctor/**"
            - "${base-path}/webhook/internal/cli/status/**"
            - "!${base-path}/reconciler/internal/job/observe/**"
            - "!${base-path}/reconciler/internal/job/act/**"
            - "!${base-path}/reconciler/internal/job/preflight/**"
            - "!${base-path}/reconciler/internal/autoscale/collect/**"
            - "!${base-path}/shared/facts/**"
            - "!${base-path}/shared/program/**"
            - "!${base-path}/shared/settings/load.go"
            - "!$test"
          deny:
            - {pkg: k8s.io/client-go, desc: &pure a pure package has no client or clock or files}
            - {pkg: k8s.io/utils/clock, desc: *pure}
            - {pkg: sigs.k8s.io/controller-runtime$, desc: *pure}
            - {pkg: sigs.k8s.io/controller-runtime/pkg/client, desc: *pure}
            - {pkg: net/http, desc: *pure}
            - {pkg: os, desc: *pure}
            - {pkg: github.com/holdfast-operator/holdfast/shared/facts, desc: *pure}
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/flink/rest, desc: *pure}
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/flink/jar/, desc: *pure}
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/ha/, desc: *pure}
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/storage$, desc: *pure}
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/storage/cloud, desc: *pure}
            - {pkg: github.com/holdfast-operator/holdfast/reconciler/internal/runtime, desc: *pure}
        server:
          files:
            - "${base-path}/webhook/internal/**"
            - "${base-path}/webhook/cmd/holdfast-webhook/**"
            - "!${base-path}/webhook/internal/cli/**"
            - "!$test"
          deny:
            - {pkg: github.com/holdfast-operator/holdfast/webhook/internal/cli, desc: &server the webhook does not depend on the CLI}
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (io.ReadCloser).Close]
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      forbid:
        - {pattern: ^time\.Sleep$, msg: wait for a condition or step a fake clock}
        - {pattern: ^time\.(Now|Since|Until)$, msg: a decision takes the time from its view}
    ginkgolinter:
      forbid-focus-container: true
    gocognit:
      min-complexity: 25
    lll:
      line-length: 120
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true

  exclusions:
    rules:
      # Struct tags, markers, directives and raw strings cannot be wrapped.
      - {source: "`|\\+kubebuilder|//nolint", linters: [lll]}
      # Only the pure packages are kept from the clock.
      - {path-except: ^(shared|reconciler/internal/(job|bluegreen|snapshot|autoscale|outcome|flink/render|storage/lookup))/, text: takes the time from}
      - {path: ^shared/program/|/(observe|act|preflight|collect)/|_test\.go$, text: takes the time from}
      # Ginkgo and Gomega are made to be dot-imported.
      - {path: _test\.go$, linters: [revive], text: dot-imports}
      # A Ginkgo container is one function that holds many specs, and a failed assertion fails the spec.
      - {path: _test\.go$, linters: [gocognit, forcetypeassert]}

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gci, gofmt, goimports]
  settings:
    gci:
      sections: [standard, default, prefix(github.com/holdfast-operator/holdfast)]
    goimports:
      local-prefixes: [github.com/holdfast-operator/holdfast]
  exclusions:
    generated: strict
