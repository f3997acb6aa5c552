#!/usr/bin/env bash
# Runs the tests on the lowest versions that pyproject.toml allows. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
export VIRTUAL_ENV=$PWD/.venv/lowest
.venv/bin/python -m pip install -q uv
.venv/bin/uv venv -q --clear --python .venv/bin/python "$VIRTUAL_ENV"
.venv/bin/uv pip install -q --resolution lowest-direct --editable .
.venv/bin/uv pip freeze --exclude-editable >"$VIRTUAL_ENV/lowest.txt"
.venv/bin/uv pip install -q --constraint "$VIRTUAL_ENV/lowest.txt" datasets hypothesis playwright pycocoevalcap pytest "transformers[serving]"
"$VIRTUAL_ENV/bin/python" -m pytest "$@"
