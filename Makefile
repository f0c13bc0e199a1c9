.DEFAULT_GOAL := help
.DELETE_ON_ERROR:

# One set of build flags for every command here and in the Dockerfiles, so that they share Go's build cache.
export CGO_ENABLED := 0
export GOFLAGS := $(sort $(shell go env GOFLAGS) -trimpath)

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PROGRAMS := webhook reconciler
MODULES := . e2e/lab/addons

include e2e/e2e.mk
include e2e/real.mk
include dist.mk

.PHONY: help build generate plugin lint test matrix model planted-bugs images

help: ## List the targets
	@awk -F':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build the programs into bin/
	go build -o bin/ -ldflags '-X github.com/holdfast-operator/holdfast/shared/program.version=$(VERSION)' \
		$(PROGRAMS:%=./%/cmd/...)
	ln -sf holdfast bin/kubectl-holdfast

generate: control-plane ## Regenerate the deep-copy code, the CRDs and schemas, the field reference and the Kustomize base
	go generate ./shared/...
	go generate ./config/...

# The jar holds no time, file mode or compression, so the same source and JDK give the same bytes anywhere.
plugin: ## Lint, test and build the Flink plugin, whose jar is committed; needs Maven and JDK 17
	rm -rf reconciler/plugin/target
	mvn --batch-mode --quiet --file reconciler/plugin/pom.xml test
	cd reconciler/plugin/target/classes && jar --create --no-manifest --no-compress --date 2000-01-01T00:00:00Z \
		--file '$(CURDIR)/reconciler/internal/flink/render/plugin.jar' $$(find * -type f | LC_ALL=C sort)

GOLANGCI_LINT_VERSION := 2.12.2
GOLANGCI_LINT_HOME := $(CURDIR)/bin/golangci-lint-$(GOLANGCI_LINT_VERSION)
GOLANGCI_LINT := $(GOLANGCI_LINT_HOME)/bin/golangci-lint
# Its cache holds absolute paths, so one that another checkout has filled gives that checkout's findings.
export GOLANGCI_LINT_CACHE := $(GOLANGCI_LINT_HOME)/cache/$(firstword $(shell pwd -P | cksum))

$(GOLANGCI_LINT):
ifneq ($(shell command -v micromamba),)
	micromamba create -qy -p '$(GOLANGCI_LINT_HOME)' -c conda-forge golangci-lint=$(GOLANGCI_LINT_VERSION)
else
	GOBIN='$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)
endif

lint: $(GOLANGCI_LINT) ## Run go vet and golangci-lint
	for module in $(MODULES); do (cd $$module && go vet ./... && '$(GOLANGCI_LINT)' run ./...) || exit; done

# Outside macOS the race detector needs cgo, and so a C compiler.
RACE = $(if $(filter darwin,$(shell go env GOOS))$(shell command -v $$(go env CC)),-race,\
	$(warning There is no C compiler, so the tests run without the race detector))

# Each of these runs on one goroutine, so the race detector would only slow it down.
SERIAL := ./reconciler/internal/controller ./reconciler/internal/simtest/model

test: control-plane ## Run every test that needs no real Flink, with the race detector
	@echo 'The first run compiles the Kubernetes libraries, which takes a few minutes.'
	CGO_ENABLED=$(if $(RACE),1 go test -race,0 go test) -vet=off -count=1 -timeout 20m $$(go list ./... | grep -v -e /e2e/scenario $(SERIAL:.%=-e %))
	go test -vet=off -count=1 $(SERIAL)
	$(MAKE) scenarios

FIRST ?= 0
SEQUENCES ?= 100000
PROCS ?= $(shell getconf _NPROCESSORS_ONLN)
MODEL_TEST := bin/model.test -test.timeout=0 -ginkgo.timeout=24h -ginkgo.silence-skips

.PHONY: bin/model.test
bin/model.test:
	go test -vet=off -c -o $@ ./reconciler/internal/simtest/model

matrix: bin/model.test ## Refuse and time out every call of each operation, where make test takes a sample
	$(MODEL_TEST) -ginkgo.label-filter=matrix -every=1

model: bin/model.test ## Play SEQUENCES random sequences of edits and faults from the seed FIRST on, in PROCS processes
	awk 'BEGIN { n = int(($(SEQUENCES) + $(PROCS) - 1) / $(PROCS)); for (i = 0; i < $(SEQUENCES); i += n) \
		print "-first=" $(FIRST) + i, "-sequences=" (i + n > $(SEQUENCES) ? $(SEQUENCES) - i : n) }' | \
		GOMAXPROCS=1 xargs -L 1 -P $(PROCS) $(MODEL_TEST) -ginkgo.label-filter=model $(MODEL_FLAGS)

planted-bugs: ## Check that the model test finds each bug of reconciler/internal/simtest/model/testdata
	reconciler/internal/simtest/model/testdata/plant.sh

IMAGE_BUILD ?= docker build
IMAGE_PREFIX ?= ghcr.io/holdfast-operator
IMAGE_TAG ?= $(VERSION)

images: ## Build the two images as IMAGE_PREFIX/holdfast-PROGRAM:IMAGE_TAG
	for program in $(PROGRAMS); do \
		$(IMAGE_BUILD) --file Dockerfile.$$program --build-arg VERSION=$(VERSION) \
			--tag $(IMAGE_PREFIX)/holdfast-$$program:$(IMAGE_TAG) . || exit; \
	done
