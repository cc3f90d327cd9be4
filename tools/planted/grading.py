"""Grades a text as right, leaked or other, by the planted facts that it holds."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tools.planted.facts import Fact
from tools.planted.questions import Question

# Said of any animal, whether or not another photo shows a camera.
IDIOM = re.compile(r"\b(at|towards?|facing|from|into) the camera\b")


class Grade(NamedTuple):
    name: str
    sources: tuple[int, ...] = ()
    """The images whose facts leaked, from 1."""


def holds(text: str, fact: Fact) -> bool:
    words = "|".join(map(re.escape, fact.words))
    return re.search(rf"\b({words})(e?s)?\b", IDIOM.sub("", text.lower())) is not None


def by_facts(text: str, facts: list[Fact], own: Sequence[int]) -> Grade:
    held = [place for place, fact in enumerate(facts, 1) if holds(text, fact)]
    if others := tuple(place for place in held if place not in own):
        return Grade("leaked", others)
    return Grade("right" if held else "other")


def says(text: str | None, word: str) -> bool:
    return re.match(rf"\W*{word}\b", text or "", re.IGNORECASE) is not None


def grade(question: Question, text: str, alone: str | None) -> Grade:
    if question.holder is None:
        return by_facts(text, question.facts, question.asked)
    is_present = question.holder in question.asked
    if says(text, "yes" if is_present else "no"):
        return Grade("right")
    # A yes that the image also gets alone is a plain mistake.
    if not is_present and says(text, "yes") and says(alone, "no"):
        return Grade("leaked", (question.holder,))
    return Grade("other")
