PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

# pip compiles nothing, so modules must be cached as they are imported, or every command compiles torch anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test test-quick test-detectron2 test-install test-lowest lint bench gpu-check

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --no-compile --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/captioner demo

test: install
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadscope --no-loadscope-reorder

test-quick: install
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 -m "not slow"

test-detectron2: install
	bash scripts/test-detectron2.sh

test-install: install
	bash scripts/test-install.sh

test-lowest: install
	bash scripts/test-lowest.sh

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	npx --yes @biomejs/biome@2.6.12 ci --error-on-warnings

# It installs nothing, since a GPU machine may have no network: without .venv, it takes $(PYTHON) as it is.
gpu-check:
	$(if $(wildcard $(INSTALLED)),$(BIN)/python,$(PYTHON)) -m benchmarks.gpu_check

bench: install
	$(BIN)/python -m benchmarks.training_speed
	$(BIN)/python -m benchmarks.cider_reward
	$(BIN)/python -m benchmarks.feature_scale
	$(BIN)/python -m benchmarks.rewriting
	$(BIN)/python -m benchmarks.generation
	$(BIN)/python -m benchmarks.init_scale
	$(BIN)/python -m benchmarks.review_latency
	$(BIN)/python -m benchmarks.random_kills
