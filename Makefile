PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed
PEERS := build/peers/installed

.PHONY: run console test chaos bench lint schemas starter lock

run: $(READY)
	@$(BIN)/rumorline run $(if $(DUMP),"$$DUMP")

console: $(READY)
	@$(BIN)/rumorline run --console $(if $(DUMP),"$$DUMP")

# Threads that spin would take the cores from the other tests.
test: $(READY)
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest --numprocesses 2 --dist loadfile --ignore tests/chaos

chaos: $(READY)
	$(BIN)/pytest --capture=tee-sys --show-capture=no --verbose tests/chaos

bench: $(READY) $(PEERS)
	@$(BIN)/python -m benchmarks $(ARGS)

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
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		--output-file requirements.txt pyproject.toml

$(READY): pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("Rumorline needs Python 3.11 or later: make PYTHON=...")'
	@echo "Installing dependencies into .venv (a few minutes, once)" >&2
	@$(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet --no-deps --requirement requirements.txt --editable .
	@touch $@

# Beside .venv and not in it, since some of these replace libraries of ours with older versions.
$(PEERS): benchmarks/peers/requirements.txt | $(READY)
	@echo "Installing the peers into $(@D)" >&2
	@rm -rf $(@D)
	@$(BIN)/python -m pip install --quiet --no-deps --target $(@D) --requirement $<
	@touch $@
