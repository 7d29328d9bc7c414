# `make demo` and `make test` set up their own environment. Use another with: make test VENV=/some/folder
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint pango

demo: pango
	$(BIN)/reportgen demo .

test: $(VENV)/.installed-test pango
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/pytest -n 2 --dist loadgroup $(PYTEST_ARGS)

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Without Pango, this stops with the command that installs it.
pango: $(VENV)/.installed
	@$(BIN)/python -c "$$NEEDS_PANGO"

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed. Name it: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@ $(VENV)/.installed

define NEEDS_PANGO
from reportgen.errors import SetupError
from reportgen.render.pdf import weasyprint
try:
    weasyprint()
except SetupError as error:
    raise SystemExit(f"error: {error}")
endef
export NEEDS_PANGO
