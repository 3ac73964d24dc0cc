# Every target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
LAYERS := emulator host lang kernels cpp tools
# mypy and import-linter cannot follow package-dir, so they get the namespace as a folder of links.
LINKS := build/typing

.PHONY: demo test lint bench accuracy clean

demo: .venv/installed
	$(BIN)/ascemu run examples/add.py

test: .venv/dev
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/dev $(LINKS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	MYPYPATH=$(LINKS) $(BIN)/mypy -p ascemu
	PYTHONPATH=$(LINKS) $(BIN)/lint-imports

bench: .venv/installed
	OPENBLAS_NUM_THREADS=1 $(BIN)/python benchmarks/speed.py

accuracy: .venv/installed
	$(BIN)/python benchmarks/accuracy.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml setup.py | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev: pyproject.toml setup.py | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed

$(LINKS):
	mkdir -p $@/ascemu
	for layer in $(LAYERS); do ln -s ../../../$$layer $@/ascemu/; done

clean:
	rm -rf .venv build dist *.egg-info
