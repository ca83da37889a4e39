# Each target sets up what it needs in .venv. PYTHON must be 3.12 or later.
PYTHON ?= $(firstword $(foreach name,python3.12 python3.13 python3,$(shell $(name) -c 'import sys; sys.version_info >= (3, 12) and print(sys.executable)' 2>/dev/null)))
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt
PYTEST := $(BIN)/pytest -q -n auto --maxprocesses 4
SOURCE := pyproject.toml constraints.txt $(shell find src -not -path '*/__pycache__*') $(wildcard .git/logs/HEAD)

.PHONY: demo install test test-slow test-lowest lint bench pins

demo: install
	$(BIN)/gatebench run --suite banking --policy strict --policy traced --guard rules --probe --logdir runs/demo

install: .venv/installed

test: .venv/tools
	$(PYTEST) -m "not slow"

test-slow: .venv/tools
	.ci/servers .venv/servers
	GATEBENCH_TEST_SERVERS=$(CURDIR)/.venv/servers $(PYTEST) -m slow

test-lowest: $(BIN)/uv
	.ci/lowest .venv/lowest

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=src $(BIN)/lint-imports --no-cache

bench: .venv/tools
	for name in released live static rules_growth peer guards attacker yardstick estimates coding learning mending suites decisions core proxy record; do \
		$(BIN)/python benchmarks/$$name.py || exit; done

pins: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.12 --no-header --no-annotate \
		--extra cluster --group dev pyproject.toml --output-file constraints.txt

$(BIN)/uv:
	@test -n "$(PYTHON)" || { echo "gatebench needs Python 3.12 or later: make PYTHON=/path/to/python"; exit 2; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

# Not editable: only runs made with a clean install can be published.
.venv/installed: $(SOURCE) | $(BIN)/uv
	$(INSTALL) --reinstall-package gatebench .
	@touch $@

.venv/tools: .venv/installed
	$(INSTALL) --group dev
	@touch $@
