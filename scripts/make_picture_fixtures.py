#!/usr/bin/env python3
"""Writes small picture files of many kinds, each beside the upright 8-bit RGB it should become."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageOps

FIXTURES = Path(__file__).resolve().parent.parent / "tests" / "fixtures" / "pictures"
# Neither side is a whole number of JPEG blocks.
WIDTH, HEIGHT = 37, 22
Sample = tuple[str, Image.Image, dict[str, Any]]


def scene() -> Image.Image:
    """Gradients and shapes that no rotation or mirroring maps onto themselves."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    image = Image.fromarray(np.dstack([7 * x, 12 * y, 230 - 3 * x - 5 * y]).astype(np.uint8))
    canvas = ImageDraw.Draw(image)
    canvas.rectangle((2, 2, 11, 8), fill=(255, 0, 0))
    canvas.ellipse((22, 9, 33, 19), fill=(255, 255, 255))
    canvas.rectangle((4, 15, 8, 19), fill=(0, 0, 0))
    return image


def oriented(orientation: int) -> dict[str, Any]:
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return {"exif": exif.tobytes()}


def inks(rgb: Image.Image) -> Image.Image:
    """CMYK that uses its black channel, which Pillow's conversion leaves empty."""
    black = Image.linear_gradient("L").resize(rgb.size).point(lambda value: value // 2)
    return Image.merge("CMYK", [*rgb.convert("CMYK").split()[:3], black])


def samples() -> Iterator[Sample]:
    rgb = scene()
    grey, palette = rgb.convert("L"), rgb.quantize(32)
    alpha = Image.fromarray(np.tile(np.linspace(0, 255, WIDTH).astype(np.uint8), (HEIGHT, 1)))
    rgba = Image.merge("RGBA", [*rgb.split(), alpha])
    # The low byte differs from the high one, so that a wrong byte order shows.
    levels = np.array(grey).astype(np.int32)
    deep = Image.fromarray((257 * levels + np.where(levels < 128, 60, -60)).astype(np.uint16))
    animation = {"save_all": True, "append_images": [ImageOps.invert(rgb)], "duration": 100}

    yield "jpeg-420.jpg", rgb, {"quality": 90, "subsampling": "4:2:0"}
    yield "jpeg-444.jpg", rgb, {"quality": 90, "subsampling": "4:4:4"}
    yield "jpeg-progressive.jpg", rgb, {"quality": 90, "progressive": True}
    yield "jpeg-grey.jpg", grey, {"quality": 90}
    yield "jpeg-cmyk.jpg", inks(rgb), {"quality": 90}
    for orientation in range(1, 9):
        options = {"quality": 90, "subsampling": "4:4:4", **oriented(orientation)}
        yield f"jpeg-orientation-{orientation}.jpg", rgb, options
    yield "png-orientation-6.png", rgb, oriented(6)
    yield "png-rgba.png", rgba, {}
    yield "png-grey-alpha.png", Image.merge("LA", [grey, alpha]), {}
    yield "png-palette-transparent.png", palette, {"transparency": bytes(range(0, 256, 8))}
    yield "png-rgb-trns.png", rgb, {"transparency": (255, 0, 0)}
    yield "png-grey-16.png", deep, {}
    yield "tiff-orientation-5.tiff", rgb, oriented(5)
    yield "tiff-grey-16.tiff", deep, {}
    yield "tiff-cmyk.tiff", inks(rgb), {}
    yield "tiff-palette.tiff", palette, {}
    yield "gif-animated.gif", rgb, animation
    yield "webp-orientation-8.webp", rgb, {"lossless": True, **oriented(8)}
    yield "webp-animated.webp", rgb, {"lossless": True, **animation}
    yield "webp-lossy.webp", rgb, {"quality": 90}
    yield "webp-lossless.webp", rgb, {"lossless": True}
    yield "bmp-rgb.bmp", rgb, {}


def expected(path: Path) -> Image.Image:
    with Image.open(path) as stored:
        image = ImageOps.exif_transpose(stored)
    if image.mode.startswith("I"):
        # Pillow's own conversion clips 16-bit values at 255.
        image = Image.fromarray(np.round(np.array(image) / 257).astype(np.uint8))
    white = Image.new("RGBA", image.size, "white")
    flat = Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    return Image.fromarray(np.array(flat))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", nargs="?", type=Path, default=FIXTURES)
    folder = parser.parse_args().out
    folder.mkdir(parents=True, exist_ok=True)
    for name, image, options in samples():
        path = folder / name
        image.save(path, **options)
        expected(path).save(path.with_suffix(".expected.png"), optimize=True)


if __name__ == "__main__":
    main()
