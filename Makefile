PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench comet

run: .venv/.app
	$(BIN)/glottoscope app

test: .venv/.dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/.dev
	$(BIN)/python -m benchmarks $(ONLY)

.venv/.app: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt -e .
	touch $@

.venv/.dev: .venv/.app requirements-dev.txt
	$(BIN)/pip install -r requirements-dev.txt
	touch $@

# The real unbabel-comet, for --comet-python and the parity tests. It needs transformers 4.
comet: .venv-comet/.ready

.venv-comet/.ready: requirements-comet.txt
	$(PYTHON) -m venv .venv-comet
	.venv-comet/bin/pip install -r requirements-comet.txt
	touch $@
