# Every target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
LAYERS := emulator host lang kernels cpp tools
# mypy and import-linter cannot follow package-dir, so they get the namespace as a folder of links.
LINKS := build/typing

# A copy of the sources without their compiled files, and an environment that sees only that copy.
PLAIN := build/plain
PLAIN_TESTS := $(addprefix tests/,engine checks cube vector pyasc timing/test_memory_system.py timing/test_mechanisms.py \
    release/test_names.py)
# A worker takes a whole file at a time. xdist would start with those that have the most tests, and end on the slowest.
PYTEST := -m pytest -n auto --dist loadfile --no-loadscope-reorder -rfEs
NATIVE := $(shell find native -type f -not -name '*.pyc')
STALE := $(shell $(PYTHON) native/compiled.py)

# The tests start hundreds of processes. None should compile the sources to bytecode again, or start BLAS threads.
unexport PYTHONDONTWRITEBYTECODE
test test-plain: export OPENBLAS_NUM_THREADS := 1

.PHONY: demo test test-plain lint bench accuracy clean rebuild

demo: .venv/installed
	$(BIN)/ascemu run examples/add.py

test: .venv/installed .venv/dev
	$(BIN)/python $(PYTEST) $(TESTS)

test-plain: .venv/installed .venv/dev
	rm -rf $(PLAIN)
	$(BIN)/python -m venv --without-pip $(PLAIN)
	mkdir $(PLAIN)/ascemu
	tar -c --exclude='*.so' $(LAYERS) | tar -x -C $(PLAIN)/ascemu
	site='import sysconfig; print(sysconfig.get_path("purelib"))'; \
	{ pwd | sed 's|$$|/$(PLAIN)|'; $(BIN)/python -c "$$site"; } > "$$($(PLAIN)/bin/python -c "$$site")/plain.pth"
	$(PLAIN)/bin/python $(PYTEST) --require-build=plain $(or $(TESTS),$(PLAIN_TESTS))

lint: .venv/dev $(LINKS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	MYPYPATH=$(LINKS) $(BIN)/mypy -p ascemu
	PYTHONPATH=$(LINKS) $(BIN)/lint-imports

# `make bench PEERS=1` first installs Triton and JAX, to measure them in the same run.
bench: .venv/installed $(if $(PEERS),.venv/peers)
	for part in speed calls growth startup matmul bridge scalar peers; do OPENBLAS_NUM_THREADS=1 $(BIN)/python benchmarks/$$part.py || exit; done

accuracy: .venv/installed
	$(BIN)/python benchmarks/accuracy.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml setup.py $(NATIVE) $(if $(STALE),rebuild) | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

# Naming the installed package, instead of its folder, adds an extra's packages without compiling again.
.venv/dev .venv/peers: pyproject.toml | .venv/installed
	$(BIN)/pip install --quiet 'ascemu[$(@F)]'
	touch $@

$(LINKS):
	mkdir -p $@/ascemu
	for layer in $(LAYERS); do ln -s ../../../$$layer $@/ascemu/; done

clean:
	rm -rf .venv build dist *.egg-info
	find $(LAYERS) -name '*.so' -delete
