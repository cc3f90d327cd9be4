"""Paths and PIL images as the files that the program decodes."""

import hashlib
import io
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from ._errors import Error, UsageError

if TYPE_CHECKING:
    import PIL.Image

Image: TypeAlias = "str | os.PathLike[str] | PIL.Image.Image"

MAX_IMAGES = 64
MAX_FILE_BYTES = 256_000_000
_PNG_MODES = {"1", "L", "LA", "P", "RGB", "RGBA", "I;16"}
_TIFF_MODES = {"CMYK", "F", "I"}
_CHOICE = re.compile(r"(.+\.\w+)(#[\d.]+(?:[,-][\d.]+)*)")


@dataclass(frozen=True)
class Picture:
    name: str
    path: str | None
    file: bytes
    choice: str = ""

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(self.file).digest() + self.choice.encode()


def pictures_of(images: "Image | Sequence[Image]") -> list[Picture]:
    is_one = isinstance(images, str | bytes | os.PathLike) or hasattr(images, "getexif")
    is_one |= getattr(images, "ndim", 0) > 1
    listed = [images] if is_one else list(images)  # type: ignore[arg-type]
    if len(listed) > MAX_IMAGES:
        raise UsageError(f"{len(listed)} images are over the limit of {MAX_IMAGES}; give fewer")
    pictures = [_picture(image, number) for number, image in enumerate(listed, 1)]
    for picture in pictures:
        if len(picture.file) > MAX_FILE_BYTES:
            raise Error(f"{picture.name} is over the limit of 256 MB; scale it down")
    return pictures


def _picture(image: Image, number: int) -> Picture:
    if isinstance(image, str | os.PathLike):
        path = Path(image).expanduser().absolute()
        # The program reads a choice of pages, as in report.pdf#1,3-5, from the name.
        file, choice = path, ""
        if not path.exists() and (chosen := _CHOICE.fullmatch(path.name)):
            file, choice = path.with_name(chosen[1]), chosen[2]
        # JSON cannot hold a name that is not Unicode.
        shown = Path(os.fsencode(file).decode(errors="replace"))
        return Picture(shown.name + choice, str(shown), file.read_bytes(), choice)
    if not hasattr(image, "getexif"):
        raise TypeError(
            f"image {number} is of the type {type(image).__name__}; give a path or a PIL image, "
            "such as PIL.Image.fromarray makes"
        )
    try:
        # In other formats, such as a camera's MPO, further frames are previews or layers.
        if image.format in ("TIFF", "GIF", "PNG", "WEBP") and getattr(image, "n_frames", 1) > 1:
            raise UsageError(
                f"image {number} has several pages or frames; give its path for all of them, or "
                "image.copy() for the one that it is at"
            )
        return Picture(f"image-{number}", None, _lossless_file(image))
    except UsageError:
        raise
    # Pillow fails in all these ways on an image whose file was closed before it was loaded.
    except (AssertionError, AttributeError, OSError, ValueError) as cause:
        raise Error(
            f"cannot use image {number} ({cause!r}); if it was closed, give its path"
        ) from cause


def _lossless_file(image: "PIL.Image.Image") -> bytes:
    from PIL import ImageOps

    # As its file would be shown, and as transformers loads it.
    upright = ImageOps.exif_transpose(image)
    file = io.BytesIO()
    if upright.mode in _TIFF_MODES:
        upright.save(file, "TIFF")
    else:
        storable = upright if upright.mode in _PNG_MODES else upright.convert("RGBA")
        storable.save(file, "PNG", compress_level=1)
    return file.getvalue()
