PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo setup test test-slow bytecode lint format studio diagram docs real-model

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
	umask 077 && $(BIN)/langgraph dev

docs: .venv/.dev
	$(BIN)/python -m scripts.generate
	rm -rf build/site-source && mkdir -p build/site-source/benchmarks
	cp -R README*.md CHANGELOG.md LICENSE docs examples notebooks build/site-source
	cp benchmarks/airline_policy.yaml build/site-source/benchmarks
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build

diagram: .venv/.dev
	$(BIN)/python -m scripts.diagram

# The replies are kept by template, so that a rerun pays only for the requests that changed.
with_model = SMOLLM_TEMPLATE=$(1) benchmarks/serve_smollm.sh \
	$(BIN)/python -m benchmarks.kept_replies .mbw/replies/$(1) $(BIN)/python -m benchmarks.$$run

real-model: .venv/.dev
	$(BIN)/python -m pip install --quiet --no-deps bfcl-eval==2026.3.23 mpmath
	for run in "tool_use steps" "bfcl steps unread --whole" steps_ablation \
			companion forgetting; do \
		$(call with_model,published) || exit; \
	done
	for run in "tool_use create_agent" "bfcl create_agent unread --whole" "temptations prompt" \
			"temptations rules" "assistant create_agent" assistant; do \
		$(call with_model,patched) || exit; \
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
