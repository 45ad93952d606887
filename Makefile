# Every target sets up what it needs in .venv. Written for GNU make 3.81, which macOS ships.

BIN := .venv/bin
INSTALLED := .venv/.installed

# Their unit tests must take this share of the branches of each.
CORE := dagdefs/compiler.py dagdefs/joins.py dagdefs/nodes/merge.py dagdefs/scheduler.py
CORE_COVERAGE := 95

.PHONY: help install run test core-test lint format constraints

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-12s %s\n", $$1, $$2 }' Makefile

install: $(INSTALLED) ## Install the project and its tools into .venv

run: $(INSTALLED) ## Run everything on this machine; flags go in ARGS="--port 8001"
	@exec $(BIN)/tracewalk dev $(ARGS)

test: core-test ## Run every test, on real Temporal and PostgreSQL servers
	$(BIN)/pytest --ignore=tests/dagdefs

# Apart from the rest, so that measuring coverage does not slow the tests that use servers.
core-test: $(INSTALLED) ## Run the engine's unit tests, and check their branch coverage
	$(BIN)/coverage run --branch --source=dagdefs -m pytest tests/dagdefs
	$(BIN)/coverage json -q -o - | $(BIN)/python scripts/check_branches.py $(CORE_COVERAGE) $(CORE)

lint: $(INSTALLED) ## Check style, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(INSTALLED) ## Format the code, and mend what ruff can
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

constraints: ## Pin new dependencies in constraints.txt; ARGS=--upgrade moves the old pins too
	@sh scripts/create_venv.sh $(PYTHON)
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --group dev --universal --python-version 3.11 --quiet \
		--no-annotate --custom-compile-command "make constraints" -o constraints.txt $(ARGS)

$(INSTALLED): pyproject.toml constraints.txt
	@sh scripts/create_venv.sh $(PYTHON)
	@echo "Installing dependencies into .venv..."
	@$(BIN)/python -m pip install --quiet --constraint constraints.txt pip
	@$(BIN)/python -m pip install --quiet --constraint constraints.txt \
		--build-constraint constraints.txt --group dev --editable .
	@touch $@
