#!/usr/bin/env bash
# Runs the `sh` blocks of docs/tutorial.md in an empty folder, and checks the verdicts that it quotes and the figure that it promises.
# LEAKSCOPE names the program, and SERVER a chat server for the `bash` blocks, which are skipped without one.
# The tutorial downloads SmolVLM-256M.
set -euo pipefail
cd "$(dirname "$0")/.."
tutorial=$PWD/docs/tutorial.md
binary=$(realpath -e "${LEAKSCOPE:-${CARGO_TARGET_DIR:-target}/release/leakscope}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
    echo "$1" >&2
    exit 1
}

mkdir "$work/bin" "$work/blocks" "$work/top"
ln -s "$binary" "$work/bin/leakscope"
cp -r assets "$work/top"
export PATH=$work/bin:$PATH LEAKSCOPE_CONFIG=$work/config LEAKSCOPE_CACHE=${LEAKSCOPE_CACHE:-$work/cache}

# Each fenced block becomes a file that is named by its number and its language, such as 03.sh.
awk -v folder="$work/blocks" '
    /^```./ { file = sprintf("%s/%02d.%s", folder, ++count, substr($0, 4)); next }
    /^```$/ { file = ""; next }
    file { print > file }
' "$tutorial"

cd "$work/top"
verdicts=0
for block in "$work"/blocks/*; do
    case $block in
    *.bash | *.sh)
        if [[ $block == *.bash && -z ${SERVER:-} ]]; then
            echo "Skipping a block that needs a chat server."
            rm -f "$work/printed"
        elif [[ $(<"$block") == "cargo install --locked --path ." ]]; then
            echo "Skipping the install block, and using $binary."
        else
            bash -euxo pipefail "$block" | tee "$work/printed" || fail "This block of the tutorial failed: $(<"$block")"
        fi
        ;;
    *.text)
        [[ -f $work/printed ]] || continue
        # A quoted verdict must come from the command above it. Numbers are not compared, since processors round differently.
        while IFS= read -r verdict; do
            grep -qxF -- "$verdict" "$work/printed" || fail "The tutorial quotes a verdict that was not printed: $verdict"
            verdicts=$((verdicts + 1))
        done < <(grep ' took .*\.$' "$block")
        ;;
    esac
done

((verdicts > 0)) || fail "The tutorial quotes no verdict."
[[ -f figure.pdf && $(head -c 5 figure.pdf) == %PDF- ]] || fail "The tutorial wrote no PDF at figure.pdf."
echo "The tutorial ran, printed its $verdicts verdicts, and wrote its figure."
