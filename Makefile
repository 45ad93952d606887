# Every target sets up what it needs in .venv. Written for GNU make 3.81, which macOS ships.

BIN := .venv/bin
INSTALLED := .venv/.installed

NPM := $(BIN)/python scripts/npm.py
NODE_MODULES := canvas/node_modules/.installed
CANVAS := api/static/index.html
# Folders too, so that removing a file counts as a change.
CANVAS_SOURCES := $(shell find canvas/src canvas/index.html canvas/vite.config.ts)

# Their unit tests must take this share of the branches of each.
CORE := dagdefs/compiler.py dagdefs/joins.py dagdefs/nodes/merge.py dagdefs/scheduler.py
CORE_COVERAGE := 95

.PHONY: help install canvas run test canvas-test core-test fault-test outage-test restart-test
.PHONY: server-test bench lint format docs constraints

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-13s %s\n", $$1, $$2 }' Makefile

install: $(INSTALLED) $(CANVAS) ## Install the project and its tools into .venv

canvas: $(CANVAS) ## Build the canvas, if its sources have changed

run: install ## Run everything on this machine; flags go in ARGS="--port 8001"
	@exec $(BIN)/tracewalk dev $(ARGS)

test: install canvas-test ## Run every test, on real Temporal, PostgreSQL and Chromium
	@$(MAKE) --no-print-directory --jobs 2 core-test server-test

# These mostly wait, so two cores keep four processes busy. Left to itself, xdist would keep the
# files with the fewest tests for last, and those are the slowest.
server-test: install ## Run the tests that use servers
	$(BIN)/pytest --ignore=tests/dagdefs --numprocesses 4 --dist loadfile --no-loadscope-reorder

canvas-test: $(NODE_MODULES) ## Run the canvas's unit tests
	$(NPM) test

# Apart from the rest, so that measuring coverage does not slow the tests that use servers.
core-test: $(INSTALLED) ## Run the engine's unit tests, and check their branch coverage
	$(BIN)/coverage run --branch --source=dagdefs -m pytest --quiet tests/dagdefs
	$(BIN)/coverage json -q -o - | $(BIN)/python scripts/check_branches.py $(CORE_COVERAGE) $(CORE)

fault-test: $(INSTALLED) ## Kill servers at random under 1 000 runs; ARGS="--fault-seed 7"
	$(BIN)/pytest tests/faults/test_random_kills.py -s --fault-runs 1000 $(ARGS)

restart-test: $(INSTALLED) ## Restart two servers and two workers in turn, five times, under load
	$(BIN)/pytest tests/faults/test_rolling_restart.py -s --restart-rounds 5

outage-test: $(INSTALLED) ## Fail 500 runs on a credential, and finish them with one command
	$(BIN)/pytest tests/resuming/test_outage.py -s --outage-runs 500 $(ARGS)

bench: $(INSTALLED) ## Measure beside peers; docs/performance.md has each other BENCH=
	@$(BIN)/python -m pip install --quiet --constraint constraints.txt --group bench
	$(BIN)/python -m benchmarks.$(or $(BENCH),compare) $(ARGS)

lint: $(INSTALLED) $(NODE_MODULES) ## Check style, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	mkdir -p canvas/generated
	$(BIN)/python scripts/print_openapi.py > canvas/generated/openapi.json
	$(NPM) run types
	$(NPM) run lint

format: $(INSTALLED) $(NODE_MODULES) ## Format the code, and mend what the linters can
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(NPM) run format

docs: $(INSTALLED) ## Write the reference pages that come from the code
	$(BIN)/python scripts/node_reference.py > docs/nodes.md
	$(BIN)/python scripts/command_reference.py > docs/commands.md
	$(BIN)/python scripts/settings_reference.py > docs/settings.md

constraints: ## Pin new dependencies in constraints.txt; ARGS=--upgrade moves the old pins too
	@sh scripts/create_venv.sh $(PYTHON)
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --group dev --group bench --universal --quiet \
		--python-version 3.11 --no-annotate --custom-compile-command "make constraints" -o constraints.txt $(ARGS)

# Without the build hook, since $(CANVAS) is built below, and again whenever it changes.
# pip compiles no editable package, and where Python writes no bytecode every command would do it.
$(INSTALLED): pyproject.toml constraints.txt
	@sh scripts/create_venv.sh $(PYTHON)
	@echo "Installing dependencies into .venv..."
	@$(BIN)/python -m pip install --quiet --constraint constraints.txt pip
	@HATCH_BUILD_NO_HOOKS=1 $(BIN)/python -m pip install --quiet --constraint constraints.txt \
		--build-constraint constraints.txt --group dev --editable .
	@$(BIN)/python -m compileall -q activities api dagdefs tracewalk workflows
	@touch $@

$(NODE_MODULES): canvas/package.json canvas/package-lock.json | $(INSTALLED)
	@echo "Installing the canvas's dependencies..."
	@$(NPM) ci --include=dev --loglevel=error
	@touch $@

$(CANVAS): $(NODE_MODULES) $(CANVAS_SOURCES)
	@echo "Building the canvas..."
	@$(NPM) run --silent build -- --logLevel warn
