# Every target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
LAYERS := emulator host lang kernels cpp tools
# mypy and import-linter cannot follow package-dir, so they get the namespace as a folder of links.
LINKS := build/typing

# What the compiled modules are made from.
COMPILED := $(shell find native -type f) $(wildcard $(addsuffix .py,$(basename $(basename $(shell find $(LAYERS) -name '*.so')))))

.PHONY: demo test lint bench accuracy clean

demo: .venv/installed
	$(BIN)/ascemu run examples/add.py

test: .venv/dev
	$(BIN)/pytest -n auto --dist loadfile $(TESTS)

lint: .venv/dev $(LINKS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	MYPYPATH=$(LINKS) $(BIN)/mypy -p ascemu
	PYTHONPATH=$(LINKS) $(BIN)/lint-imports

# `make bench PEERS=1` first installs Triton and JAX, to measure them in the same run.
bench: $(if $(PEERS),.venv/peers,.venv/installed)
	for part in speed calls growth startup matmul bridge scalar peers; do OPENBLAS_NUM_THREADS=1 $(BIN)/python benchmarks/$$part.py || exit; done

accuracy: .venv/installed
	$(BIN)/python benchmarks/accuracy.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml setup.py $(COMPILED) | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev: pyproject.toml setup.py $(COMPILED) | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed

.venv/peers: pyproject.toml setup.py $(COMPILED) | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[peers]'
	touch $@ .venv/installed

$(LINKS):
	mkdir -p $@/ascemu
	for layer in $(LAYERS); do ln -s ../../../$$layer $@/ascemu/; done

clean:
	rm -rf .venv build dist *.egg-info
	find $(LAYERS) -name '*.so' -delete
