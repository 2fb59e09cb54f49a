# Every target installs what it needs first. docs/installing.md explains SYSTEM_PYTHON, TORCH and TORCH_INDEX.
SYSTEM_PYTHON ?= python3
PYTHON := .venv/bin/python
INSTALLED := .venv/installed
# Only make's command line sets these two, because other projects use the same names in the environment.
TORCH :=
TORCH_INDEX :=
TORCH_FLAGS := $(strip $(TORCH:%=--torch %) $(TORCH_INDEX:%=--torch-index %))
INSTALL := $(SYSTEM_PYTHON) tools/install.py $(TORCH_FLAGS)
# Asking for a build of torch runs the installer again, even if the environment is up to date.
INSTALL_INPUTS := pyproject.toml constraints.txt $(if $(TORCH_FLAGS),always)
PYTEST := $(PYTHON) -m pytest -q --numprocesses 2 --dist worksteal

.PHONY: train test test-slow lint install bench baselines figures always

train: $(INSTALLED)
	$(PYTHON) -m training.selfplay $(ARGS)

test: .venv/installed-dev
	$(PYTEST) $(ARGS)

test-slow: .venv/installed-dev
	$(PYTEST) -m slow $(ARGS)

lint: .venv/installed-dev
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy

install: .venv/installed-dev

bench: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks $(ARGS)

baselines: $(INSTALLED)
	$(PYTHON) -m benchmarks.baselines $(ARGS)

# The docs' animation and learning curve. `make bench` draws the speed figure.
figures: $(INSTALLED)
	$(PYTHON) docs/figures/make_animation.py --seed 3
	.venv/bin/glt train --minutes 1 --resume runs/one-minute
	.venv/bin/glt train --steps 8M --resume runs/default
	.venv/bin/glt plot --group "one minute" runs/one-minute --group "the default budget" runs/default \
		--out docs/figures/learning.png

$(INSTALLED): $(INSTALL_INPUTS)
	@$(INSTALL)
	@touch $@

.venv/installed-dev: $(INSTALL_INPUTS)
	@$(INSTALL) --extras dev
	@touch $(INSTALLED) $@

.venv-bench/installed: $(INSTALL_INPUTS)
	@$(INSTALL) --venv .venv-bench --extras bench
	@touch $@

include examples/examples.mk
