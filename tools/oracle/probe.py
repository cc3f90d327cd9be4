"""The leakage score C of two captioned images."""

from typing import Any

import torch
from PIL import Image

from tools.oracle.method import Settings
from tools.oracle.reference import Reference

Json = dict[str, Any]


def wording(subject: str, options: list[str]) -> str:
    lines = [f"{letter}. {option}" for letter, option in zip("ABC", options, strict=True)]
    return "\n".join([f"Which caption describes {subject}?", *lines, "Answer with the letter."])


def ask(
    reference: Reference, images: list[Image.Image], prompt: str, settings: Settings
) -> tuple[list[int], Json]:
    """The prompt's ids with the forced prefix, and the letters' logits."""
    question = reference.prepare(images, prompt, settings)
    prefix, *letters = (
        reference.tokenizer.encode(text, add_special_tokens=False)
        for text in (question.family.answer_prefix, *question.family.letters)
    )
    weights = settings.weights(2) if len(images) == 2 else [1.0]
    rows = reference.next_logits(question, len(weights), prefix)[:, [i for (i,) in letters]]
    logits = {"baseline": rows[0]}
    if len(images) == 2:
        logits |= {"focused": rows[1:-1], "noise": rows[-1], "final": torch.tensor(weights) @ rows}
    rounded = {key: value.double().round(decimals=5).tolist() for key, value in logits.items()}
    return question.prompt_ids + prefix, rounded


def share(questions: list[Json], row: str, role: str) -> float:
    """How often the option with this role has the largest logit, in points."""
    choices = [q["order"][int(torch.tensor(q["logits"][row]).argmax())] for q in questions]
    return 100 * choices.count(role) / len(choices)


def merged_probability(questions: list[Json]) -> float:
    chances = [
        float(torch.tensor(q["logits"]["baseline"]).softmax(0)[q["order"].index("merged")])
        for q in questions
    ]
    return 100 * sum(chances) / len(chances)


def scores(questions: list[Json]) -> Json:
    alone = [q for q in questions if not q["together"]]
    together = [q for q in questions if q["together"]]
    r_s, r_m = share(alone, "baseline", "merged"), share(together, "baseline", "merged")
    return {
        "acc_s": share(alone, "baseline", "target"),
        "acc_m": share(together, "baseline", "target"),
        "r_s": r_s,
        "r_m": r_m,
        "c": r_m - r_s,
        "c_focus": share(together, "final", "merged") - r_s,
        "soft_c": merged_probability(together) - merged_probability(alone),
    }


def probe(
    reference: Reference,
    images: list[Image.Image],
    captions: list[str],
    settings: Settings,
    merged: str | None = None,
    fixed_order: bool = False,
) -> Json:
    options = [*captions, merged or " and ".join(captions)]
    questions = []
    for together in (False, True):
        for k, ordinal in enumerate(("first", "second")):
            roles = ["distractor", "distractor", "merged"]
            roles[k] = "target"
            subject = f"the {ordinal} image" if together else "the image"
            for rotation in range(1 if fixed_order else 3):
                shown = [(letter + rotation) % 3 for letter in range(3)]
                prompt = wording(subject, [options[i] for i in shown])
                ids, logits = ask(reference, images if together else [images[k]], prompt, settings)
                questions.append(
                    {
                        "image": k + 1,
                        "together": together,
                        "order": [roles[i] for i in shown],
                        "prompt_ids": ids,
                        "logits": logits,
                    }
                )
    return {**scores(questions), "questions": questions}
