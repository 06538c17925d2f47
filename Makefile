PYTHON ?= $(shell for name in python3 python3.13 python3.12 python3.11; do \
	$$name -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))' 2>/dev/null \
	&& echo $$name && break; done)
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export DVC_NO_ANALYTICS := 1
BENCHMARKS ?= $(filter-out __init__ harness,$(basename $(notdir $(wildcard benchmarks/*.py))))

.PHONY: repro setup test lint bench project-files

repro: setup
	.venv/bin/dvc repro

setup: .venv/ready

# Imports take several times as long without bytecode, so it is compiled here.
.venv/ready: pyproject.toml requirements.txt
	@test -n "$(PYTHON)" || { echo "trynext needs Python 3.11, 3.12 or 3.13. Try: make PYTHON=/path/to/python"; exit 2; }
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --no-compile --no-deps -r requirements.txt -e .
	-.venv/bin/python -m compileall -qq -j 0 -x '/tests?/' .venv/lib src
	touch $@

test: setup
	.venv/bin/pytest -q -n auto --maxprocesses 4

lint: setup
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

bench: setup
	status=0; for name in $(BENCHMARKS); do .venv/bin/python -m benchmarks.$$name || status=1; done; exit $$status

# After a change to the stage table or to the settings.
project-files: setup
	.venv/bin/trynext run data/adult.csv.gz --target income --keys > params.new && mv params.new params.yaml
	.venv/bin/python -c 'from trynext.pipeline.dvc.dvc_yaml import REPOSITORY; print(REPOSITORY, end="")' > dvc.yaml
