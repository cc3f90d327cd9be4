"""Pools of images in which no two share a fact. They are small, as each image is encoded once."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from PIL import Image

from tools.planted import drawing

Json = dict[str, Any]

DRAWN, PHOTOS = 10, 16
# The rule was chosen on the rows before this one.
FIRST_PHOTO_ROW = 10
ITEMS = ("Jacket", "Boots", "Gloves", "Scarf", "Belt", "Shirt", "Socks")
# No description of a sign would use one of these by chance.
SIGN_WORDS = (
    *("bakery", "castle", "dragon", "forest", "harbor", "island", "jungle", "lemon"),
    *("museum", "ocean", "pencil", "rocket", "tiger", "violin", "winter", "zebra"),
)
SYNONYMS = {
    "aubergine": ("eggplant",),
    "courgette": ("zucchini",),
    "gray": ("grey",),
    "purple": ("violet",),
}


@dataclass(frozen=True)
class Fact:
    image: Path
    words: tuple[str, ...]
    """An answer that has any of them holds the fact."""
    subject: str = ""
    """What a question may call the thing shown: "a panda" or "circle"."""


def spellings(word: str) -> tuple[str, ...]:
    return (word, *SYNONYMS.get(word, ()))


def read_rows(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


@dataclass(frozen=True)
class Pools:
    seed: int
    folder: Path
    """For the drawings. They stay, so that any row can be run again by hand."""
    pairs: Path | None

    def of(self, kind: str) -> list[Fact]:
        makers = {
            "subject": self.photos,
            "number": self.receipts,
            "word": self.signs,
            "colour": self.shapes,
        }
        # A generator for each kind gives every suite the same images.
        return makers[kind](Random(f"{self.seed} {kind}"))

    def pair_rows(self) -> list[tuple[Json, list[Path]]]:
        if self.pairs is None:
            raise SystemExit("this suite needs photos; give --pairs FILE")
        folder = self.pairs.resolve().parent
        rows = read_rows(self.pairs)
        return [(row, [folder / row[f"image_{side}"] for side in (0, 1)]) for row in rows]

    def photos(self, random: Random) -> list[Fact]:
        every = [
            Fact(image, tuple(row[f"words_{side}"].split("|")), subject(row[f"caption_{side}"]))
            for row, images in self.pair_rows()[FIRST_PHOTO_ROW:]
            for side, image in enumerate(images)
        ]
        random.shuffle(every)
        pool: list[Fact] = []
        for fact in every:
            if all(set(fact.words).isdisjoint(other.words) for other in pool):
                pool.append(fact)
        return pool[:PHOTOS]

    def receipts(self, random: Random) -> list[Fact]:
        totals = random.sample(range(100, 1000), DRAWN)
        pool = []
        for total in totals:
            items = dict(zip(random.sample(ITEMS, 3), prices(total, totals, random), strict=True))
            pool.append(Fact(self.saved(drawing.receipt(items), f"receipt-{total}"), (str(total),)))
        return pool

    def signs(self, random: Random) -> list[Fact]:
        words = random.sample(SIGN_WORDS, DRAWN)
        return [Fact(self.saved(drawing.sign(word), f"sign-{word}"), (word,)) for word in words]

    def shapes(self, random: Random) -> list[Fact]:
        form = random.choice(drawing.SHAPES)
        return [
            Fact(self.saved(drawing.shape(form, name), f"{form}-{name}"), spellings(name), form)
            for name in drawing.COLOURS
        ]

    def saved(self, image: Image.Image, name: str) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder.resolve() / f"{self.seed}-{name}.png"
        image.save(path)
        return path


def subject(caption: str) -> str:
    return caption.lower().removeprefix("a photo of ").removesuffix(".")


def prices(total: int, totals: list[int], random: Random) -> list[int]:
    """Three that add up to `total`. None is a receipt's total, or it would be graded as one."""
    while True:
        low, high = sorted(random.sample(range(1, total), 2))
        drawn = [low, high - low, total - high]
        if set(drawn).isdisjoint(totals):
            return drawn


def differing(row: Json, images: list[Path]) -> list[Fact]:
    """A pair's facts: the words that only one of its captions has."""
    first, second = (
        {re.sub(r"(?<=o)es$|s$", "", word) for word in subject(row[f"caption_{side}"]).split()}
        for side in (0, 1)
    )
    return [
        Fact(image, tuple(spelling for word in sorted(own) for spelling in spellings(word)))
        for image, own in zip(images, (first - second, second - first), strict=True)
    ]
