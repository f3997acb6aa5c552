#!/usr/bin/env bash
# Tests the detectron2 extractor against real detectron2, which its makers do not publish on PyPI.
# The first run installs conda-forge's CPU build (about 2 GB) into .detectron2/. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

environment="$PWD/.detectron2"
packages=(
    python=3.12 "detectron2=0.6=cpu*" "setuptools<82"
    click filelock msgspec psutil pydantic pyyaml rich safetensors scipy tomlkit tomli-w
    hypothesis pytest pip
)

wheels=(charset-normalizer huggingface-hub imagecodecs pillow-heif platformdirs typer)

# The list is written last, so an interrupted or outdated environment is made again.
if [[ "$(cat "$environment/psnoc-packages.txt" 2>/dev/null)" != "${packages[*]} ${wheels[*]}" ]]; then
    if ! command -v micromamba >/dev/null; then
        echo "This needs micromamba on the PATH: see https://mamba.readthedocs.io." >&2
        exit 1
    fi
    rm -rf "$environment"
    micromamba create --yes --quiet --prefix "$environment" --override-channels --channel conda-forge "${packages[@]}"
    "$environment/bin/python" -m pip install --quiet --constraint constraints.txt "${wheels[@]}"
    echo "${packages[*]} ${wheels[*]}" >"$environment/psnoc-packages.txt"
fi

export PYTHONNOUSERSITE=1
"$environment/bin/python" -c "import detectron2.modeling"  # or the tests would skip, and pass
exec "$environment/bin/python" -m pytest -p no:cacheprovider tests/captioner/features/test_detectron2.py "$@"
