# Sourced by the scripts that drive the real window. They run under xvfb-run, and need xdotool.

binary=$(realpath "${LEAKSCOPE:-${CARGO_TARGET_DIR:-target}/release/leakscope}")
work=$(mktemp -d)
export LEAKSCOPE_CONFIG=$work/config LEAKSCOPE_CACHE=${LEAKSCOPE_CACHE:-$work/cache}
window_process=
trap 'close_window; rm -rf "$work"' EXIT

close_window() {
    if [[ -n $window_process ]]; then
        kill "$window_process" 2>/dev/null || true
        wait "$window_process" 2>/dev/null || true
    fi
    window_process=
}

# Waits until the program's own threads have been nearly idle for two seconds. Software drawing does not count.
settle() {
    local before=-99 now
    for _ in $(seq 450); do
        now=$(awk '$2 !~ /llvmpipe/ {ticks += $14 + $15} END {print ticks}' "/proc/$window_process"/task/*/stat 2>/dev/null) || true
        kill -0 "$window_process"
        ((now - before < 15)) && return
        before=$now
        sleep 2
    done
    echo "The window never came to rest." >&2
    return 1
}

# Takes whether the theme is dark, and then the program's arguments.
open_window() {
    close_window
    rm -rf "$LEAKSCOPE_CONFIG"
    mkdir -p "$LEAKSCOPE_CONFIG"
    echo "{\"dark\": $1, \"precompute\": false, \"output_folder\": \"$work\"}" >"$LEAKSCOPE_CONFIG/settings.json"
    "$binary" "${@:2}" &
    window_process=$!
    xdotool mousemove 150 740 windowfocus --sync "$(timeout 60 xdotool search --sync --onlyvisible --name '^leakscope$')"
    settle
}

click() {
    xdotool mousemove "$1" "$2" sleep 0.3 click 1 sleep 0.5 mousemove 150 740
    settle
}

press() {
    xdotool key "$1" sleep 0.5
    settle
}

write() {
    xdotool type --delay 30 "$1"
    settle
}
