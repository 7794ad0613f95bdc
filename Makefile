# orjson and StringZilla have no wheels for a later Python than the one in .python-version.
PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
VENV := .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test lint e2e package docs accuracy

demo: $(VENV)/.runs
	@$(BIN)/delegation demo --home cache/demo

test: $(VENV)/.develops
	$(BIN)/python -m pytest -q -n auto

lint: $(VENV)/.develops
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Needs Linux, root (for a network namespace), npm, iproute2, bubblewrap, socat, Chromium, Go, Cargo and
# CMake. Rust's own folder goes first, since rustup finds no toolchain from a throwaway home.
e2e: $(VENV)/.develops .clients/.installed
	PATH="$$(rustc --print sysroot)/bin:$$PATH" tests/e2e/isolated "$(CURDIR)/.clients/home" $(BIN)/python -m pytest -q -m e2e --basetemp=/var/tmp/delegation-e2e

# Installs outside the checkout, from a wheel and from the last commit.
package: $(VENV)/.develops
	$(BIN)/python -m pytest -q -m package

docs: $(VENV)/.develops
	$(BIN)/python docs/reference.py

accuracy: $(VENV)/.runs
	$(BIN)/python -m bench.accuracy

$(VENV)/.runs: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "Needs Python 3.14: make PYTHON=/path/to/python3.14")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q -e .
	@touch $@

$(VENV)/.develops: $(VENV)/.runs
	$(BIN)/python -m pip install -q -e '.[dev]'
	@touch $@

.clients/.installed: tests/e2e/package.json tests/e2e/requirements.txt
	mkdir -p .clients
	cp $< .clients/
	cd .clients && npm install --ignore-scripts --no-package-lock --no-audit --no-fund
	$(PYTHON) -m venv .clients/python
	.clients/python/bin/python -m pip install -q -r tests/e2e/requirements.txt
	@touch $@
