VENV ?= .venv
BIN := $(VENV)/bin
# uv reads .python-version, and finds or downloads that Python. Without uv on the PATH, any python3 installs one here.
OWN_UV := .uv/bin/uv
UV := $(or $(shell command -v uv),$(OWN_UV))

.PHONY: setup demo test lint bench lock

setup: $(VENV)/installed

$(OWN_UV):
	python3 -m venv .uv
	.uv/bin/python -m pip install --quiet --disable-pip-version-check uv

$(VENV)/installed: pyproject.toml requirements.lock .python-version | $(UV)
	$(UV) venv --quiet --clear --seed $(VENV)
	$(UV) pip install --quiet --python $(VENV) --compile-bytecode --constraint requirements.lock --editable '.[dev]'
	touch $@

demo: setup
	$(BIN)/oncorigin demo -o demo --force

test: setup
	$(BIN)/pytest -n 2 --dist loadgroup

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: setup
	$(BIN)/python -m bench

lock: | $(UV)
	$(UV) pip compile pyproject.toml --extra dev --universal --upgrade --no-header --no-annotate --quiet -o requirements.lock
