#!/usr/bin/env bash
# Regenerates screenshots/ from the real window and model. Linux, with xvfb, xdotool and imagemagick.
# PYTHON names an interpreter that has scikit-image. DARK=true and OUT=folder give the other theme.
set -euo pipefail
cd "$(dirname "$0")/.."
[[ -n ${UNDER_XVFB:-} ]] || UNDER_XVFB=1 exec xvfb-run -a -s '-screen 0 1280x800x24' scripts/screenshots.sh
[[ -n ${LEAKSCOPE:-} ]] || cargo build --release --locked
source scripts/window_tools.sh
photos=$("${PYTHON:-python3}" -c 'import skimage.data as d; print(d.__path__[0])')
out=$(realpath "${OUT:-screenshots}") dark=${DARK:-false}
mkdir -p "$out"
"$binary" compare assets/chelsea.png --prompt Hello --max-tokens 1 >/dev/null

shoot() {
    import -window root -strip "${@:2}" "$out/$1.png"
}

open_window "$dark"
press ctrl+Return
shoot compare
click 90 15
shoot models
press Escape
press ctrl+3
shoot attribution
click 470 250
shoot attention
click 575 250
click 482 277
shoot pixels
press ctrl+6
click 370 100
shoot controls
press ctrl+5
click 370 72
shoot sweep
press ctrl+1
click 350 194
click 900 412
press ctrl+a
write fixed-request.json
shoot fix
click 990 166
click 725 194
write "What is in the second image?"
press ctrl+Return
shoot follow-up

open_window "$dark" "$photos"/{astronaut.png,motorcycle_left.png}
click 150 230
write "What is in the first image?"
press ctrl+2
press ctrl+Return
click 780 474
shoot trace

open_window "$dark" --model HuggingFaceTB/SmolVLM-500M-Instruct "$photos"/{astronaut.png,motorcycle_left.png}
click 150 230
write "What is in the first image?"
click 70 324
click 70 480
press ctrl+Return
click 485 245
shoot methods

open_window "$dark" "$photos"/{chelsea.png,motorcycle_left.png,coffee.png}
click 150 230
write "Which of these three shows a vehicle, and what kind?"
press ctrl+9
click 370 90
shoot chain
press ctrl+4
shoot leakage

cd "$work"
open_window true "$photos"/{astronaut.png,camera.png,chelsea.png,coffee.png,motorcycle_left.png,rocket.jpg}
xdotool getwindowfocus windowsize --sync 1100 700
click 150 310
write "Describe the first image in one sentence."
press ctrl+Return
click 440 139
shoot six-images -crop 1100x700+0+0 +repage
click 1063 15
click 1030 115
press ctrl+a
write figure.png
shoot export -crop 1100x700+0+0 +repage
press Return
convert figure.png -resize 1280 -strip "$out/figure.png"

"$binary" audit --out audited >/dev/null
open_window "$dark" audited
click 900 146
write audited
shoot audit

# Teaching takes 40 minutes and about 50 photos, so its finished folder is given.
if [[ -n ${TAUGHT:-} ]]; then
    cp -r "$TAUGHT" adapter
    open_window "$dark" adapter
    shoot teach
fi

mkdir photos
names=(chelsea.png coffee.png motorcycle_left.png rocket.jpg astronaut.png)
captions=("a cat" "a cup of coffee" "a motorcycle" "a rocket" "an astronaut")
echo image_0,image_1,caption_0,caption_1 >pairs.csv
for first in "${!names[@]}"; do
    cp "$photos/${names[first]}" photos
    convert "photos/${names[first]}" -flop -gravity center -crop 80%x80%+0+0 +repage "photos/close-${names[first]}"
    for ((second = 0; second < first; second++)); do
        echo "photos/${names[first]},photos/${names[second]},${captions[first]},${captions[second]}" >>pairs.csv
    done
done
"$binary" eval pairs.csv --out results --similarity tower --method focus >/dev/null
open_window "$dark" results
shoot data-set
"$binary" scan photos --out scanned --pairs 6 >/dev/null
open_window "$dark" scanned
shoot scan
"$binary" synth photos --out chains --count 4 >/dev/null
open_window "$dark" chains
shoot training-data
