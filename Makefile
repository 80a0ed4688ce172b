PYTHON ?= python3
BIN := .venv/bin
FOLDER ?= my-games

.PHONY: demo studio test test-all lint bench

demo: .venv/ready
	$(BIN)/oddsmith run src/oddsmith/examples/risk.py attackers=30 defenders=20 --trials 1000000

studio: .venv/ready
	mkdir -p $(FOLDER)
	$(BIN)/oddsmith studio $(FOLDER)

# The tests start many processes, and each would otherwise compile the source again.
test test-all: export PYTHONDONTWRITEBYTECODE =

test: .venv/ready
	$(BIN)/pytest -q -n 2 --dist loadfile

test-all: .venv/ready
	$(BIN)/pytest -q -n 2 --dist loadfile -m ""

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/ready
	$(BIN)/pip install -q -c constraints.txt -e ".[bench]"
	$(BIN)/python -m bench $(ONLY)

.venv/ready: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e ".[dev]"
	touch $@
