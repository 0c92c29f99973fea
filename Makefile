PYTHON ?= python3
BIN := .venv/bin

.PHONY: install run test lint wheel bench reproduce record

install: .venv/installed

run: install
	$(BIN)/clinrisk train study=medicaid_pmpm

# The wheel, tried as a user would install it.
wheel: install
	rm -rf dist
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .
	PYTHON=$(PYTHON) .ci/try-install dist/*.whl

# One thread a worker: the tests are many and small.
test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 8 --dist loadfile

# The papers' quick profile, against the figures in tests/reproduction/recorded/.
reproduce: install
	$(BIN)/python tests/reproduction/drift.py

record: install
	$(BIN)/python tests/reproduction/drift.py --record --simulated
	$(if $(CLINRISK_DATA),$(BIN)/python tests/reproduction/drift.py --record)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# See docs/speed.md. A benchmark that fails does not keep the others from running.
BENCH ?= startup sweep reading lasso gbm retain tree_shap cost_study
bench: install
	@status=0; for name in $(BENCH); do $(BIN)/python benchmarks/$$name.py || status=1; done; \
	exit $$status

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@
