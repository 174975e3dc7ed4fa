# Each target makes the environment that it needs, so a fresh clone needs only Python 3.11 or later.
PYTHON ?= python3

.PHONY: demo test lint docs bench

demo: .venv-core/ready
	.venv-core/bin/structkern demo

test: .venv-dev/ready
	.venv-dev/bin/pytest -n auto --maxprocesses 4

lint: .venv-dev/ready
	.venv-dev/bin/ruff check .
	.venv-dev/bin/ruff format --check .
	.venv-dev/bin/mypy
	.venv-dev/bin/lint-imports

docs: .venv-dev/ready
	.venv-dev/bin/mkdocs build --strict

bench: .venv-bench/ready
	@test -n "$(DATA)" || { echo "Name the data folder: make bench DATA=folder (see docs/benchmarks.md)"; exit 2; }
	.venv-bench/bin/python -m benchmarks "$(DATA)" $(SUITES)

.venv-dev/ready: EXTRAS = [dev]
.venv-bench/ready: EXTRAS = [bench]
.venv-%/ready: pyproject.toml
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/pip install --quiet --disable-pip-version-check --editable ".$(EXTRAS)"
	touch $@
