PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo install test

demo: install
	$(BIN)/samewise demo --out out/demo

install: .venv/installed

test: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n auto --dist loadfile

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-for-tests: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[cluster,psl,test]'
	touch $@ .venv/installed
