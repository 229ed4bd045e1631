# Needs only Python 3.11 or later. See docs/development.md.

BIN := .venv/bin
UV := sh scripts/uv.sh
VENV := .venv/.synced
NODE_MODULES := js/node_modules/.package-lock.json
# What the browser tests need of conda-forge.
PROGRAMS := quarto firefox geckodriver

# Node and npm come from the environment too, whatever the system has.
export PATH := $(CURDIR)/$(BIN):$(PATH)
# A "python3" kernel of the user's must not hide the environment's.
export JUPYTER_PREFER_ENV_PATH := 1
# Or each kernel and worker that a test starts would compile pandas anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo test test-python test-notebooks test-js test-browser test-install
.PHONY: lint format bundle fixtures bench build chromium conda-forge

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s%s\n", $$1, $$2 }' Makefile

demo: bundle ## Open the tour notebook in JupyterLab
	@echo "In JupyterLab, choose Run > Run All Cells. Stop it here with Ctrl-C."
	$(BIN)/jupyter-lab --allow-root --notebook-dir=notebooks --LabApp.default_url=/lab/tree/tour.ipynb $(ARGS)

# The browser tests often wait, so the others run beside them, in turn. `-o` says what is already made.
test: bundle chromium conda-forge ## Run Vitest, pytest, the notebooks and the browser tests
	@echo "Running two suites at a time. Their output may come only as each ends."
	@$(MAKE) --no-print-directory -j 2 $(if $(filter output-sync,$(.FEATURES)),--output-sync) $(addprefix -o ,$^) \
	  test-browser test-js test-notebooks test-python

test-python: bundle ## Run pytest without a browser
	PYTHONWARNDEFAULTENCODING=1 $(BIN)/pytest -n auto --maxprocesses 4 --ignore=tests/browser $(ARGS)

test-notebooks: bundle ## Run the notebooks with nbval
	$(BIN)/pytest tests/conftest.py notebooks --nbval-lax --nbval-current-env $(ARGS)

test-js: $(NODE_MODULES) ## Run Vitest
	$(BIN)/npm --prefix js test

test-browser: bundle chromium conda-forge ## Run the browser tests
	$(BIN)/pytest -n 2 --dist worksteal tests/browser $(ARGS)

test-install: bundle chromium ## Install a wheel, the last commit, Colab's versions and the oldest ones elsewhere, and use each
	$(BIN)/pytest -n 2 --dist worksteal tests/browser/test_install.py -m install $(ARGS)

lint: $(NODE_MODULES) ## Check with Ruff, mypy, Import Linter, Biome and tsc
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/ruff check --preview --select PLW1514 src
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32 src
	$(BIN)/lint-imports --no-cache
	$(BIN)/npm --prefix js run lint

format: $(NODE_MODULES) ## Format, and apply the linters' safe fixes
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	cd js && ../$(BIN)/npx biome check --write .

bundle: $(NODE_MODULES) ## Build the widget's JavaScript if its sources changed
	@$(BIN)/python -m scripts.bundle

fixtures: $(VENV) ## Write the logs of the demo and the notebooks again
	$(BIN)/python -m scripts.logs

bench: bundle chromium ## Run the benchmarks
	$(BIN)/python -m benchmarks $(ARGS)

build: bundle ## Build an sdist and a wheel into dist/
	$(BIN)/uv build

chromium: $(VENV)
	@$(BIN)/python -m scripts.ensure_chromium

conda-forge: $(VENV)
	@$(BIN)/python -m scripts.conda_forge $(PROGRAMS)

$(VENV): pyproject.toml uv.lock
	$(UV) sync --frozen --inexact $(if $(PYTHON),--python $(PYTHON))
	@touch $@

$(NODE_MODULES): js/package-lock.json | $(VENV)
	$(BIN)/npm --prefix js ci --no-audit --no-fund
