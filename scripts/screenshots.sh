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
for model in HuggingFaceTB/SmolVLM-{256M,500M}-Instruct; do
    "$binary" compare assets/chelsea.png --model "$model" --prompt Hello --max-tokens 1 >/dev/null
done

shoot() {
    import -window root -strip "${@:2}" "$out/$1.png"
}

open_window "$dark"
press ctrl+Return
click 724 154
shoot compare
press ctrl+2
click 375 60
click 370 542
shoot heads
press ctrl+1
click 1225 69
click 900 501
press ctrl+a
write fixed-request.json
shoot fix

open_window "$dark" "$photos"/{astronaut.png,motorcycle_left.png}
click 150 230
write "What is in the first image?"
press ctrl+2
press ctrl+Return
shoot trace

open_window "$dark" "$photos"/{rocket.jpg,coffee.png}
click 150 230
write "Describe the first image in one sentence."
press ctrl+Return
click 462 234
click 490 264
shoot two-models

open_window "$dark" "$photos"/{astronaut.png,motorcycle_left.png}
click 150 230
write "What is in the first image?"
press ctrl+Return
click 345 214
click 345 534
shoot methods

open_window "$dark" "$photos"/{chelsea.png,motorcycle_left.png,coffee.png}
click 150 230
write "Which of these three shows a vehicle, and what kind?"
press ctrl+Return
press ctrl+3
shoot leakage

cd "$work"
open_window true "$photos"/{astronaut.png,camera.png,chelsea.png,coffee.png,motorcycle_left.png,rocket.jpg}
xdotool getwindowfocus windowsize --sync 1100 700
click 150 255
write "Describe the first image in one sentence."
press ctrl+Return
shoot six-images -crop 1100x700+0+0 +repage
click 995 17
click 920 126
press ctrl+a
write figure.png
shoot export -crop 1100x700+0+0 +repage
press Return
convert figure.png -resize 1280 -strip "$out/figure.png"

"$binary" audit --out audited >/dev/null
open_window "$dark" audited
click 900 182
press ctrl+a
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
    for ((second = 0; second < first; second++)); do
        echo "photos/${names[first]},photos/${names[second]},${captions[first]},${captions[second]}" >>pairs.csv
    done
done
"$binary" eval pairs.csv --out results --similarity tower --method focus >/dev/null
open_window "$dark" results
shoot data-set
