PYTHON ?= $(shell command -v python3.11 || command -v python3)
PORT ?= 8000
BIN := .venv/bin

.PHONY: run setup test lint bench

run: setup
	exec $(BIN)/python manage.py demo --port $(PORT)

setup: .venv/requirements.installed

test: .venv/requirements-dev.installed
	$(BIN)/python -m pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/requirements-dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --config-file= --disallow-untyped-defs --ignore-missing-imports baselines/kit
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

# Those that need outside data are listed in docs/performance.md.
bench: .venv/requirements-dev.installed
	for name in scoring ladder baselines building deadline; do $(BIN)/python -m benchmarks.$$name || exit; done

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/%.installed: %.txt requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@
