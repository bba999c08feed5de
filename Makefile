# ONNX Runtime has no build for a later Python.
VERSION := $(file < .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
READY := .venv/installed
PEERS := build/peers/installed
DGL := .venv/dgl-installed

.PHONY: run console test chaos bench dgl lint schemas starter lock

run: $(READY)
	@$(BIN)/rumorline run $(if $(DUMP),"$$DUMP")

console: $(READY)
	@$(BIN)/rumorline run --console $(if $(DUMP),"$$DUMP")

# Threads that spin would take the cores from the other tests.
test: $(READY)
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest --numprocesses 2 --dist loadfile --ignore tests/chaos

chaos: $(READY)
	$(BIN)/pytest --capture=tee-sys --show-capture=no --verbose tests/chaos

bench: $(READY) $(DGL) $(PEERS)
	@$(BIN)/python -m benchmarks $(ARGS)

dgl: $(DGL)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

schemas: $(READY)
	$(BIN)/python -m topics.schemas docs/schemas

starter: $(READY)
	$(BIN)/python -m pipeline.starter.build "$${DUMP:-$$($(BIN)/rumorline data get pheme)}"

# Needs uv.
lock:
	uv pip compile --quiet --universal --python-version $(VERSION) --extra dev \
		--no-header --no-annotate --output-file requirements.txt pyproject.toml

$(READY): .python-version pyproject.toml requirements.txt
	@$(PYTHON) -V | grep -qF ' $(VERSION).' || \
		{ echo "Rumorline needs Python $(VERSION): install it, or name it with make PYTHON=..." >&2; exit 1; }
	@echo "Installing dependencies into .venv (a few minutes, once)" >&2
	@$(PYTHON) -m venv $(if $(filter .python-version,$?),--clear) .venv
	@$(BIN)/python -m pip install --quiet --no-deps --requirement requirements.txt --editable .
	@touch $@

# Later DGLs do not import beside a current torch. This one's wheels end at Python 3.11, but it
# reaches its C++ library through ctypes on any other.
$(DGL): $(READY)
	@$(BIN)/python -m pip install --quiet --no-deps --python-version 3.11 --only-binary :all: \
		--target .venv/lib/python$(VERSION)/site-packages dgl==1.1.3
	@touch $@

# Beside .venv and not in it, since some of these replace libraries of ours with older versions.
$(PEERS): .python-version benchmarks/peers/requirements.txt | $(READY)
	@echo "Installing the peers into $(@D)" >&2
	@rm -rf $(@D)
	@$(BIN)/python -m pip install --quiet --no-deps --target $(@D) --requirement benchmarks/peers/requirements.txt
	@touch $@
