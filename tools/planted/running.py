"""Puts questions to leakscope, and appends a graded row for each."""

import hashlib
import json
import re
import sys
import time
from pathlib import Path

import leakscope
from tools.planted.facts import Json, read_rows
from tools.planted.grading import by_facts, grade
from tools.planted.questions import Question

SENTENCE_TOKENS = 30


def forced_reply(model: leakscope.Model, question: Question) -> str:
    """The model's own sentence after each opening, written with the earlier ones before it."""
    images = [fact.image for fact in question.facts]
    # `reply_start` is taken as it is, and SmolVLM's replies start with a space.
    space = " " if "smolvlm" in model.info["name"].lower() else ""
    reply = ""
    for opening in question.openings:
        start = f"{reply} {opening}".lstrip()
        written = model.compare(
            images,
            question.prompt,
            method="baseline",
            reply_start=space + start,
            # Forced tokens count towards the limit, and are part of the answer.
            max_tokens=len(model.tokens_of(start)) + SENTENCE_TOKENS,
        ).answer.strip()
        if not written.startswith(start):
            raise SystemExit(f"the answer {written!r} does not start with the forced {start!r}")
        sentence = re.split(r"\n|(?<=[.!?])\s|(?<=[.!?]\")\s", written.removeprefix(start))[0]
        reply = start + sentence.rstrip(" ,")
        if not reply.endswith((".", "!", "?", '."')):
            reply += "."
    return reply


def marks(words: list[Json]) -> Json:
    leaked = [word for word in words if word["leaked"]]
    return {
        "leaked_words": [word["text"] for word in leaked],
        "named_sources": sorted({word["source"] for word in leaked} - {None}),
    }


def graded_part(part: Json, words: list[Json], question: Question) -> Json:
    """A part that claims several images, or none, has no grade."""
    first, last = part["tokens"]
    row = {
        **{key: part[key] for key in ("text", "images", "draws_on")},
        "is_marked": part["leaked"],
        **marks([word for word in words if first <= word["tokens"][1] <= last]),
    }
    if len(part["images"]) != 1:
        return {**row, "grade": None, "expected_sources": []}
    name, sources = by_facts(part["text"], question.facts, part["images"])
    return {**row, "grade": name, "expected_sources": sources}


def answered(model: leakscope.Model, question: Question, with_gate: bool) -> Json:
    images = [fact.image for fact in question.facts]
    prompt, limit = question.prompt, question.max_tokens
    if question.openings:
        data = model.check(images, prompt, reply=forced_reply(model, question)).data
    else:
        data = model.check(images, prompt, max_tokens=limit).data
    row = {
        **{key: data[key] for key in ("answer", "is_cut", "alone", "skipped", "repeated")},
        "asked_as_read": data["asked"],
        "verdict": data["finding"]["verdict"],
        "sentence": data["finding"]["sentence"],
        **marks(data["words"]),
        "parts": [graded_part(part, data["words"], question) for part in data["parts"]],
        "grade": None,
        "expected_sources": [],
    }
    if not question.asked:
        return row
    row["grade"], row["expected_sources"] = grade(question, row["answer"], row["alone"])
    if row["grade"] == "right" and any(part["grade"] == "leaked" for part in row["parts"]):
        # Two asked images that are mixed up: nothing came from an unasked one, yet it is wrong.
        row["grade"] = "other"
    if with_gate:
        row["gate"] = model.compare(images, prompt, method="gate", max_tokens=limit).answer
    for method in ("alone", "gate"):
        if row.get(method) is not None:
            row[f"{method}_grade"] = grade(question, row[method], row["alone"]).name
    return row


def described(name: str, suite: str, question: Question) -> Json:
    files = [fact.image for fact in question.facts]
    identity = json.dumps([name, suite, question.prompt, [file.name for file in files]])
    return {
        "id": hashlib.sha256(identity.encode()).hexdigest()[:16],
        "model": name,
        "suite": suite,
        "kind": question.kind,
        "images": len(files),
        "files": [str(file) for file in files],
        "facts": [fact.words for fact in question.facts],
        "prompt": question.prompt,
        "asked": question.asked,
    }


def run(name: str, suite: str, questions: list[Question], out: Path, with_gate: bool) -> None:
    finished = {row["id"] for row in read_rows(out)} if out.exists() else set()
    out.parent.mkdir(parents=True, exist_ok=True)
    with leakscope.Model(name, figures=False) as model, out.open("a", encoding="utf-8") as file:
        for number, question in enumerate(questions, 1):
            row = described(name, suite, question)
            if row["id"] in finished:
                continue
            started = time.monotonic()
            row |= answered(model, question, with_gate)
            row["seconds"] = round(time.monotonic() - started, 1)
            print(json.dumps(row, ensure_ascii=False), file=file, flush=True)
            finished.add(row["id"])
            outcome = f"{row['grade'] or 'in parts'}, judged {row['verdict']}: {row['answer']!r}"
            print(f"{number}/{len(questions)} {question.kind}, {outcome}", file=sys.stderr)
