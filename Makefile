PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-slow lint install

run: install
	$(BIN)/daframe

test: install
	$(BIN)/pytest -q -n auto -m "not slow"

# The tests that start servers, a browser or many processes.
test-slow: install
	$(BIN)/pytest -q -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev,skada,slurm,optuna]"
	touch $@
