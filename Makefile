PYTHON ?= python3
VENV ?= .venv
LOWEST_VENV ?= .venv-lowest
BIN := $(VENV)/bin
PYTEST := pytest -q -n auto --dist loadgroup

.PHONY: demo test test-lowest lint bench calibrate docs

demo: $(VENV)/.base
	$(BIN)/stes demo -o stes-demo

test: $(VENV)/.dev
	$(BIN)/$(PYTEST)

test-lowest: $(LOWEST_VENV)/.lowest
	$(LOWEST_VENV)/bin/$(PYTEST) --ignore tests/test_calibration.py

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks $(ONLY)

calibrate: $(VENV)/.dev
	$(BIN)/python -m calibration $(ONLY)

docs: $(VENV)/.base
	$(BIN)/python docs/make_api.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

# Each direct dependency at the lowest version that pyproject.toml allows.
$(LOWEST_VENV)/.lowest: pyproject.toml | $(VENV)/.dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST_VENV)
	$(BIN)/uv pip install --quiet --python $(LOWEST_VENV) --resolution lowest-direct --editable ".[dev]"
	touch $@
