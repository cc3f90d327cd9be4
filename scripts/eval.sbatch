#!/usr/bin/env bash
# One shard of `leakscope eval` for each task of a Slurm array:
#
#   sbatch --array=1-8 scripts/eval.sbatch DATA OUT [FLAG]...
#   leakscope report OUT
#
# Submitting again resumes. To run only some shards again, say how many there are in all:
#
#   SHARDS=8 sbatch --array=3,5 scripts/eval.sbatch DATA OUT [FLAG]...
#
# Give sbatch your cluster's --cpus-per-task, --mem, --time and --gres. LEAKSCOPE names the binary.
#SBATCH --job-name=leakscope
#SBATCH --requeue
set -euo pipefail

data=${1:?give the data set} out=${2:?give the results folder}
shard=${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array=1-N}
export RAYON_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}
exec "${LEAKSCOPE:-leakscope}" eval "$data" --out "$out/shard-$shard" \
    --shard "$shard/${SHARDS:-$SLURM_ARRAY_TASK_MAX}" "${@:3}"
