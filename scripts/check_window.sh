#!/usr/bin/env bash
# Uses the real window with the real model: runs the example, moves λ to 0.9 and α to 0.4, saves, and holds
# the saved answers against the oracle's. Linux, with xvfb, xdotool and jq.
set -euo pipefail
cd "$(dirname "$0")/.."
[[ -n ${UNDER_XVFB:-} ]] || UNDER_XVFB=1 exec xvfb-run -a -s '-screen 0 1280x800x24' scripts/check_window.sh
source scripts/window_tools.sh

# A download leaves the processor idle, which `settle` would take for the end of the work.
"$binary" compare assets/chelsea.png --prompt Hello --max-tokens 1 >/dev/null
open_window true
press ctrl+Return
click 178 509
click 226 567
press ctrl+a
write 0.4
press Return
press ctrl+s
press Return
"$binary" export "$work/run.leakscope" --out "$work/run.json"
diff <(jq -c '[.settings.lambda, .prompt_ids, .baseline.token_ids[:24], .focus.token_ids[:24], .probe.questions_per_condition]' "$work/run.json") \
    <(jq -c '[0.9, .prompt_ids, .baseline.token_ids, .focus.token_ids, 6]' tests/fixtures/oracle/two-images.json)
echo "The window gave the oracle's answers."
