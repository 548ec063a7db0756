PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
BIN := .venv/bin
SETUP := settings.ini setup.py pyproject.toml
# Tests run side by side, so each gets one BLAS thread.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
TORCH := $(shell grep -o 'torch==[0-9.]*' settings.ini)
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

.PHONY: demo test test-lowest test-highest lint docs quarto bench studies

demo: .venv/runtime.stamp
	$(BIN)/rare-omics demo -o report.html

test: lint
	# pytest runs the notebooks that are pages of the site, as a reader would.
	$(ONE_THREAD) $(BIN)/nbdev_test --path-re "$$(tools/unpublished)"
	$(ONE_THREAD) $(BIN)/pytest -q -n auto

test-lowest test-highest: test-%: .venv/pyvenv.cfg
	$(BIN)/pip install -q uv
	$(ONE_THREAD) tools/test_versions $* -n auto

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	tools/check_export

# The site, in _docs. PAGES='index api/io' redoes only those pages of an earlier build.
docs: quarto .venv/dev.stamp
	PYTHONPATH=tools $(BIN)/python -m website $(PAGES)

quarto:
	@command -v quarto >/dev/null || { \
	  echo "The site needs Quarto. Install it from https://quarto.org/docs/get-started/,"; \
	  echo "or with 'conda install -c conda-forge quarto' in an active environment."; \
	  exit 1; } >&2

# The figures of docs/scoreboard.md. ROWS=cox_scan redoes the rows that match.
bench: .venv/bench.stamp
	cd benchmarks && $(ONE_THREAD) ../$(BIN)/python -m scoreboard $(if $(ROWS),'$(ROWS)')

# The accuracy studies and harder nulls behind the other pages of docs/.
studies: .venv/bench.stamp
	set -e; for script in benchmarks/bench_*.py; do $(ONE_THREAD) $(BIN)/python $$script; done

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "This needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/runtime.stamp: $(SETUP) | .venv/pyvenv.cfg
	$(BIN)/pip install -q -e .
	touch $@

.venv/dev.stamp .venv/bench.stamp: .venv/torch.stamp

# PyPI's torch for Linux brings gigabytes of CUDA. Take a CPU build: from pip's own
# sources if they have one, or else from PyTorch.
.venv/torch.stamp: settings.ini | .venv/pyvenv.cfg
ifeq ($(shell uname),Linux)
	$(BIN)/pip install -q '$(TORCH)+cpu' 2>/dev/null || $(BIN)/pip install -q '$(TORCH)' --index-url $(TORCH_INDEX)
endif
	touch $@

.venv/%.stamp: $(SETUP) | .venv/pyvenv.cfg
	$(BIN)/pip install -q -e '.[$*]'
	touch $@
