PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m uv pip install --quiet --compile-bytecode --python $(BIN)/python

.PHONY: demo test lint check-wheel install

# Pass options with ARGS, as in: make demo ARGS="--model openai/gpt-6-luna"
demo: .venv/.installed
	$(BIN)/verdictlake demo --lake demo-lake $(ARGS)

test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses auto --dist loadgroup $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Builds a wheel, installs it outside the checkout, and runs the demo from there.
check-wheel: .venv/.installed-dev
	$(BIN)/python -m tests.installed_demo $(ARGS)

install: .venv/.installed

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "verdictlake needs Python 3.11 or later. Name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

# Without compiled bytecode, litellm takes several times as long to import.
.venv/.installed: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/.installed
