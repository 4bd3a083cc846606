PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-slow test-data test-pretrained lint install

run: install
	$(BIN)/daframe

test: install
	$(BIN)/pytest -q -n auto -m "not slow and not pretrained"

# The tests that start servers, a browser or many processes.
test-slow: install
	$(BIN)/pytest -q -m "slow and not pretrained"

# The quick tests that read the public datasets in the folder that DAFRAME_DATA names.
test-data: install
	$(BIN)/pytest -q -n auto -m "real_data and not slow and not pretrained"

# The only tests that may use the network: they download the pretrained encoders.
test-pretrained: install
	$(BIN)/python -m pip install --quiet --editable ".[encoders]"
	$(BIN)/pytest -q -m pretrained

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
