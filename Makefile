# Every target builds .venv first if it is missing.
SYSTEM_PYTHON ?= python3
PYTHON := .venv/bin/python
INSTALLED := .venv/installed
INSTALL := -m pip install --quiet --constraint constraints.txt --editable

.PHONY: train test test-slow lint bench figures

train: $(INSTALLED)
	$(PYTHON) -m training.selfplay $(ARGS)

test: .venv/installed-dev
	$(PYTHON) -m pytest -q --numprocesses 2 $(ARGS)

test-slow: .venv/installed-dev
	$(PYTHON) -m pytest -q --numprocesses 2 -m slow $(ARGS)

lint: .venv/installed-dev
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy

bench: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks $(ARGS)

# The README's animation and learning curve. `make bench` draws its speed figure.
figures: $(INSTALLED)
	$(PYTHON) docs/figures/make_animation.py --seed 3
	for minutes in 1 2 5; do .venv/bin/glt train --minutes $$minutes --resume runs/minutes-$$minutes || exit; done
	.venv/bin/glt plot runs/minutes-1 runs/minutes-2 runs/minutes-5 --x time --out docs/figures/learning.png

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(PYTHON) || $(SYSTEM_PYTHON) -m venv .venv
	$(PYTHON) $(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt
	test -x $(PYTHON) || $(SYSTEM_PYTHON) -m venv .venv
	$(PYTHON) $(INSTALL) ".[dev]"
	touch $(INSTALLED) $@

.venv-bench/installed: pyproject.toml constraints.txt
	$(SYSTEM_PYTHON) -m venv .venv-bench
	.venv-bench/bin/python $(INSTALL) ".[bench]"
	touch $@

include examples/examples.mk
