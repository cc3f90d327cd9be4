#!/usr/bin/env bash
# Serves SmolVLM-256M with a real llama-server on loopback, runs the tutorial with it, and holds its verdicts against
# those of the same model here. It needs curl, jq, and a PYTHON that has gguf and safetensors.
# LLAMA_SERVER names the server's program, and LEAKSCOPE ours.
set -euo pipefail
cd "$(dirname "$0")/.."
binary=$(realpath -e "${LEAKSCOPE:-${CARGO_TARGET_DIR:-target}/release/leakscope}")
python=${PYTHON:-python3} model=HuggingFaceTB/SmolVLM-256M-Instruct
work=$(mktemp -d) server_process=
trap 'kill $server_process 2>/dev/null || true; rm -rf "$work"' EXIT
export LEAKSCOPE=$binary LEAKSCOPE_CONFIG=$work/config LEAKSCOPE_CACHE=${LEAKSCOPE_CACHE:-$work/cache}

# Takes a filter of jq that the JSON on stdin must pass.
expect() {
    tee "$work/last.json" | jq -e "$1" >/dev/null || { echo "This is not true of $(<"$work/last.json"): $1" >&2 && exit 1; }
}

revision=$("$binary" compare assets/chelsea.png --prompt Hello --max-tokens 1 --json | jq -r .settings.revision)
hub=${HF_HUB_CACHE:-${HF_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/huggingface}/hub}
"$python" -m tools.export_gguf "$hub/models--${model/\//--}/snapshots/$revision" "$work"
port=$("$python" -c 'import socket; s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1])')
"${LLAMA_SERVER:-llama-server}" -m "$work/model.gguf" --mmproj "$work/mmproj.gguf" --alias smolvlm \
    --host 127.0.0.1 --port "$port" >"$work/server.log" 2>&1 &
server_process=$!
export SERVER=http://127.0.0.1:$port/v1 no_proxy=127.0.0.1${no_proxy:+,$no_proxy}
curl -fsS --retry 60 --retry-delay 1 --retry-all-errors "$SERVER/health" >/dev/null 2>&1 || { cat "$work/server.log" >&2 && exit 1; }

scripts/check_tutorial.sh

photos=(assets/chelsea.png assets/coffee.png)
check() { "$binary" check "${photos[@]}" --endpoint "$SERVER" --json "$@"; }
# The fixed request must get the right answer from the server, with nothing of ours in between.
check --prompt "Is there a cat in the second image? Answer yes or no." --same-as "$model" --fix "$work/fixed.json" |
    expect '.evidence == "log_probabilities" and .finding.verdict == "leaked" and .here.finding.verdict == "leaked"
        and .fault.blame == "model" and .fix.written'
jq '.temperature = 0' "$work/fixed.json" | curl -fsS "$SERVER/chat/completions" -H 'Content-Type: application/json' -d @- |
    expect '.choices[0].message.content | test("^ *No")'
# The copies word this answer otherwise, so the server must continue it.
check --prompt "Describe the first image in one sentence." |
    expect '.evidence == "log_probabilities" and .answer != .copies[0].answer and .finding.verdict != "unknown"'
"$binary" audit --out "$work/audit" --endpoint "$SERVER" --same-as "$model" --images 2 --rows 2 --json |
    expect '.methods.baseline.right_alone.value == 100 and (.fault.sentence | contains("counted every image"))'
echo "llama-server gave the verdicts of the model here, and answered the fixed request right."
