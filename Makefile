PYTHON ?= python3
BIN := .venv/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: install demo test lint bench corpus validate parity reference constraints

install: .venv/with-extras

.venv/base: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/with-extras: .venv/base
	$(INSTALL) '.[dev]'
	touch $@

demo: .venv/base
	$(BIN)/bandstand demo

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

BENCHMARKS ?= worlds bare growth loading rendering photographs control recording viewer lockstep ros2 stand_ins mapping planning python_loop grasp sweep calibration learning legged strain

bench: install
	$(BIN)/python -m compileall -q src
	for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py || exit 1; done

corpus: install
	$(BIN)/python benchmarks/corpus.py

validate: install
	$(BIN)/python benchmarks/validate.py
	$(BIN)/python benchmarks/real_logs.py

parity: install
	$(BIN)/python benchmarks/parity.py
	$(BIN)/python benchmarks/message_parity.py

reference: install
	$(BIN)/python docs/reference/tags.py
	$(BIN)/python docs/reference/plugins.py
	$(BIN)/python docs/reference/api.py
	$(BIN)/python -m bandstand test --schema > docs/reference/scenario.schema.json

# Pins what is installed now. To upgrade, empty constraints.txt and remove .venv first.
constraints: install
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt
