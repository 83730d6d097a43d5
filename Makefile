PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock --editable

.PHONY: demo app test test-spark lint check-install bench docs pictures lock

demo: .venv/has-core
	$(BIN)/impulse demo

app: .venv/has-app demo
	cd impulse-demo && ../$(BIN)/impulse app demo.silver --warehouse warehouse $(ARGS)

# Without Java the Spark tests are skipped, except in CI, where they fail.
test: .venv/has-all
	@$(BIN)/python -m impulse.engines.spark.jars > /dev/null || echo "The Spark tests cannot run on this machine."
	$(BIN)/pytest --numprocesses 2 --dist loadgroup $(ARGS)

test-spark: .venv/has-all
	$(BIN)/python -m impulse.engines.spark.jars > /dev/null
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m spark --all-on-spark $(ARGS)

lint: .venv/has-all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-install: .venv/has-all
	.ci/check-install $(ARGS)

docs: .venv/has-all
	$(BIN)/python -m manual.reference
	$(BIN)/zensical build --clean --strict
	@echo "The manual is at site/index.html"

pictures: .venv/has-all
	$(BIN)/python -m manual.pictures $(ARGS)

bench: .venv/has-all
	$(INSTALL) '.[bench]'
	$(BIN)/python -m benchmarks $(ARGS)

lock: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --quiet --universal --all-extras --python-version 3.11 \
		--no-header --no-annotate --output-file requirements.lock

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Impulse needs Python 3.11 or newer. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/has-core: pyproject.toml requirements.lock | $(BIN)/python
	@echo "Installing Impulse into .venv"
	$(INSTALL) .
	@touch $@

.venv/has-app: .venv/has-core
	@echo "Installing the app into .venv"
	$(INSTALL) '.[app]'
	@touch $@

.venv/has-all: pyproject.toml requirements.lock | $(BIN)/python
	@echo "Installing Impulse, its extras and the test tools into .venv"
	$(INSTALL) '.[all,dev]'
	@touch $@ .venv/has-core .venv/has-app
