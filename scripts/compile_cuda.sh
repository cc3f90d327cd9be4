#!/usr/bin/env bash
# Compiles and links the `cuda` feature on a machine without a GPU. Arguments go to cargo, as in `check --release`.
# Without nvcc on the PATH, micromamba fetches the toolkit from conda-forge into CUDA_HOME.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v nvcc >/dev/null; then
    toolkit=${CUDA_HOME:-$PWD/target/cuda-toolkit}
    [[ -x $toolkit/bin/nvcc ]] || micromamba create -y -p "$toolkit" -c conda-forge 'cuda-version=12.*' \
        cuda-nvcc cuda-cudart-dev cuda-driver-dev cuda-nvrtc-dev libcublas-dev libcurand-dev
    files=$(echo "$toolkit"/targets/*-linux)
    export PATH=$PATH:$toolkit/bin CUDA_HOME=$files CUDA_ROOT=$files CUDA_PATH=$files
    # The stub stands in for the driver's library.
    export LIBRARY_PATH=$files/lib:$files/lib/stubs${LIBRARY_PATH:+:$LIBRARY_PATH}
fi
export CUDA_COMPUTE_CAP=${CUDA_COMPUTE_CAP:-80}
(($#)) || set -- build --release
cargo "$@" --locked --features cuda
