PYTHON ?= python3
GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT ?= .tools/$(GOLANGCI_LINT_VERSION)/golangci-lint

export VIRTUAL_ENV := $(CURDIR)/.venv
export PATH := $(VIRTUAL_ENV)/bin:$(PATH)

.PHONY: build venv example test lint bench record random

build:
	go build -o bin/sparkproof ./cmd/sparkproof

# A .venv that is a link belongs to someone else, and is used as it is.
venv:
	@test -L .venv || cmp -s python/requirements.txt .venv/requirements.txt || { \
		rm -rf .venv && $(PYTHON) -m venv .venv && \
		.venv/bin/pip install --quiet -r python/requirements.txt && \
		cp python/requirements.txt .venv/; }

example: build venv
	cd examples/pyspark && ../../bin/sparkproof test

# Every test. Those on real Spark need Java 17 or 21.
test: build venv
	go test ./...
	.venv/bin/pytest --durations=5

lint: venv $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy

# To compare another suite test by test: make bench ARGS="path/to/project -- tests"
bench: build venv
	.venv/bin/python bench/bench.py $(ARGS)

# Asks classic Spark about the cases that are new. ARGS=--again asks about all of them.
record: venv
	PYTHONPATH=python .venv/bin/python -m recorder $(ARGS) internal/engine/testdata/cases/*.cases

# Compares the engine with classic Spark on random pipelines.
SEED ?= 1
CASES ?= 500
RANDOM_DIR ?= $(CURDIR)/.sparkproof/random-$(SEED)
random: venv
	mkdir -p $(RANDOM_DIR)/cases
	.venv/bin/python python/recorder/generate.py $(SEED) $(CASES) > $(RANDOM_DIR)/cases/random.cases
	PYTHONPATH=python .venv/bin/python -m recorder $(RANDOM_DIR)/cases/random.cases
	go test ./internal/engine -count=1 -v -run 'TestRecorded$$' -recorded $(RANDOM_DIR)/recorded

.tools/%/golangci-lint:
	GOBIN=$(CURDIR)/$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*
