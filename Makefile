PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo setup test test-slow bytecode lint format studio diagram real-model

demo: .venv/.core
	$(BIN)/mbw run maze

setup: .venv/.dev

# Three workers keep two cores busy while a test waits for a server.
test: bytecode
	$(BIN)/pytest -n 3 --dist loadgroup

test-slow: bytecode
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup -m slow

# Where Python is told to write no bytecode, each process that a test starts would compile it all.
bytecode: .venv/.dev
	$(BIN)/python -m compileall -q memory_bandit

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

studio: .venv/.dev
	$(BIN)/langgraph dev

diagram: .venv/.dev
	$(BIN)/python -m tests.support.diagram

real-model: .venv/.dev
	for runner in create_agent harness grounded; do \
		SMOLLM_TEMPLATE=patched benchmarks/serve_smollm.sh $(BIN)/python -m benchmarks.tool_use $$runner || exit; \
	done
	for run in "temptations prompt" "temptations rules" "assistant create_agent" "assistant assistant"; do \
		SMOLLM_TEMPLATE=patched benchmarks/serve_smollm.sh $(BIN)/python -m benchmarks.$$run || exit; \
	done

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@ .venv/.core
