#!/usr/bin/env bash
# Builds the wheel, installs it in a fresh environment outside the checkout, and runs the package's tests and the example notebook.
# PYTHON names the interpreter. The notebook downloads SmolVLM-256M.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"${PYTHON:-python3}" -m venv "$work/env"
export PATH=$work/env/bin:$PATH
pip install --quiet maturin==1.17.1 nbclient ipykernel pillow pytest
maturin build --release --out "$work/wheels"
pip install --quiet "$work"/wheels/*.whl

mkdir "$work/python"
cp -r assets "$work"
cp python/example.ipynb "$work/python"
cd "$work/python"
leakscope doctor
pytest -q -p no:cacheprovider --import-mode importlib "$checkout/python/tests"
jupyter execute --inplace example.ipynb
# The comparison, the probe and the trace each drew themselves.
[[ $(grep -c '"image/svg+xml"' example.ipynb) == 3 ]]
