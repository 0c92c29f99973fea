PYTHON ?= python3
BIN := .venv/bin

.PHONY: install run test lint wheel bench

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

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# See docs/speed.md. A benchmark that fails does not keep the others from running.
BENCH ?= startup reading lasso gbm retain tree_shap cost_study
bench: install
	@status=0; for name in $(BENCH); do $(BIN)/python benchmarks/$$name.py || status=1; done; \
	exit $$status

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@
