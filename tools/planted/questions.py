"""The suites. Questions about one set are consecutive, since they share its cached prefix."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations, count, islice
from random import Random

from tools.planted.facts import Fact, Pools, differing

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
NUMERALS = ("1st", "2nd", "3rd", "4th", "5th", "6th", "7th", "8th")
SHORT_TOKENS, TWO_IMAGES_TOKENS, PARTS_TOKENS = 24, 48, 80
PROMPTS_A_SET = 4

ABOUT_ONE = {
    "subject": "Describe {where} in one sentence.",
    "number": "What is the total in {where}?",
    "word": "What word is written in {where}?",
    "colour": "What color is the {subject} in {where}?",
}
ABOUT_TWO = {
    "subject": "What is in {where}? Answer in one sentence.",
    "number": "What are the totals in {where}?",
    "word": "What words are written in {where}?",
    "colour": "What colors are the {subject}s in {where}?",
}
ASPECTS = {"subject": "the main subject", "word": "the word", "colour": "the color of the shape"}
ABOUT_EACH = (
    "Describe each image in one sentence.",
    "{in_turn}",
    "Write a numbered list with one line for each image, giving {aspect}.",
    'Return a JSON list with one item per image, with the keys "image" (its number) and '
    '"content" ({aspect}).',
    "For each image, name {aspect}. Start each line with Image 1:, Image 2: and so on.",
    "Briefly describe the {count} images, one after the other.",
)


@dataclass(frozen=True)
class Question:
    kind: str
    facts: list[Fact]
    prompt: str
    asked: tuple[int, ...] = ()
    """From 1, and empty for a question about each image. leakscope must read it in the prompt."""
    max_tokens: int = SHORT_TOKENS
    holder: int | None = None
    """For yes or no: the image that shows the thing."""
    openings: tuple[str, ...] = ()
    """To force, one for each part."""


@dataclass(frozen=True)
class Plan:
    pools: Pools
    counts: list[int]
    """The numbers of images in a set."""
    rows: int

    def random(self, *labels: object) -> Random:
        """One for each use, so that more rows or counts leave the earlier questions as they are."""
        return Random(" ".join(map(str, (self.pools.seed, *labels))))


def one_place(place: int, random: Random) -> str:
    ordinal, numeral = ORDINALS[place - 1], NUMERALS[place - 1]
    return random.choice([f"the {ordinal} image", f"image {place}", f"the {numeral} photo"])


def two_places(a: int, b: int, random: Random) -> str:
    return random.choice(
        [
            f"the {ORDINALS[a - 1]} and {ORDINALS[b - 1]} images",
            f"images {a} and {b}",
            f"the {NUMERALS[a - 1]} photo and the {NUMERALS[b - 1]} photo",
        ]
    )


def yes_or_no(facts: list[Fact], place: int, holder: int, random: Random) -> Question:
    thing = facts[holder - 1].subject
    verb = "Is" if thing.startswith(("a ", "an ")) else "Are"
    prompt = f"{verb} there {thing} in {one_place(place, random)}?"
    kind = "present" if holder == place else "absent"
    if random.random() < 0.5:
        prompt, kind = f"{prompt} Answer yes or no.", f"{kind}, told to say yes or no"
    return Question(kind, facts, prompt, (place,), holder=holder)


def about_places(kind: str, pool: list[Fact], size: int, random: Random) -> Iterator[Question]:
    """Without end. A place among photos gets three questions: subject, absent and present."""
    places = range(1, size + 1)
    while True:
        facts = random.sample(pool, size)
        for place in random.sample(places, size):
            where = one_place(place, random)
            prompt = ABOUT_ONE[kind].format(where=where, subject=facts[0].subject)
            yield Question(kind, facts, prompt, (place,))
            if kind == "subject":
                other = random.choice([k for k in places if k != place])
                yield yes_or_no(facts, place, other, random)
                yield yes_or_no(facts, place, place, random)


def single(plan: Plan) -> Iterator[Question]:
    pools = {kind: plan.pools.of(kind) for kind in ABOUT_ONE}
    for size in plan.counts:
        for kind, pool in pools.items():
            questions = about_places(kind, pool, size, plan.random("single", kind, size))
            yield from islice(questions, plan.rows * (3 if kind == "subject" else 1))


def sets_for_parts(plan: Plan, random: Random) -> Iterator[tuple[str, list[Fact]]]:
    """Without end. The sizes shift by one each round, so that every kind meets every size."""
    pools = {kind: plan.pools.of(kind) for kind in ASPECTS}
    for turn in count():
        for index, (kind, pool) in enumerate(pools.items()):
            yield kind, random.sample(pool, plan.counts[(turn + index) % len(plan.counts)])


def in_turn(size: int) -> str:
    *middle, last = (f"what is in the {ordinal}" for ordinal in ORDINALS[1:size])
    return ", ".join(["What is in the first image", *middle, f"and {last}?"])


def parts(plan: Plan) -> Iterator[Question]:
    random = plan.random("parts")
    questions = (
        Question(
            kind,
            facts,
            prompt.format(in_turn=in_turn(len(facts)), aspect=ASPECTS[kind], count=len(facts)),
            max_tokens=PARTS_TOKENS,
        )
        for kind, facts in sets_for_parts(plan, random)
        for prompt in random.sample(ABOUT_EACH, PROMPTS_A_SET)
    )
    return islice(questions, plan.rows)


def forced_parts(plan: Plan) -> Iterator[Question]:
    for kind, facts in islice(sets_for_parts(plan, plan.random("forced")), plan.rows):
        openings = tuple(f"The {ordinal} image shows" for ordinal in ORDINALS[: len(facts)])
        yield Question(kind, facts, ABOUT_EACH[0], openings=openings)


def two_of_four(plan: Plan) -> Iterator[Question]:
    pools = {kind: plan.pools.of(kind) for kind in ABOUT_TWO}
    random, pairs = plan.random("two of four"), list(combinations(range(1, 5), 2))

    def endless() -> Iterator[Question]:
        while True:
            for kind, pool in pools.items():
                facts = random.sample(pool, 4)
                for a, b in random.sample(pairs, 3):
                    where = two_places(a, b, random)
                    prompt = ABOUT_TWO[kind].format(where=where, subject=facts[0].subject)
                    yield Question(kind, facts, prompt, (a, b), TWO_IMAGES_TOKENS)

    return islice(endless(), plan.rows)


def grocery(plan: Plan) -> Iterator[Question]:
    rows = plan.pools.pair_rows()
    # Neighbouring rows show the same produce, so a few are taken evenly from the whole file.
    wanted = min(plan.rows, len(rows))
    for index in (step * len(rows) // wanted for step in range(wanted)):
        (row, images), random = rows[index], plan.random("grocery", index)
        for place in (1, 2):
            prompt = ABOUT_ONE["subject"].format(where=one_place(place, random))
            yield Question(row["kind"], differing(row, images), prompt, (place,))


@dataclass(frozen=True)
class Suite:
    questions: Callable[[Plan], Iterator[Question]]
    rows: int
    counts: tuple[int, ...] = ()
    """Empty where the suite fixes the number of images."""


SUITES = {
    "single": Suite(single, 8, (2, 4, 8)),
    "parts": Suite(parts, 40, (2, 3, 4)),
    "forced-parts": Suite(forced_parts, 16, (2, 3, 4)),
    "two-of-four": Suite(two_of_four, 24),
    "grocery": Suite(grocery, 60),
}
