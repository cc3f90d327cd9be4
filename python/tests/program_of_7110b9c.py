"""Uses all that release 7110b9c's docs/python.md shows, and prints what it gets as JSON.

Its output under that release is tests/fixtures/releases/7110b9c-features/python.json.
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
from PIL import Image

import leakscope

TINY = Path(sys.argv[1])
PHOTOS = [TINY / "images" / "wide.png", Image.open(TINY / "images" / "tall.png")]
PROMPT = "Describe the first image."
RECIPE = {"version": 1, "name": "reversed", "pass": [{"images": "reversed", "weight": 1}]}
SETTINGS = [
    {"alpha": 0.7, "lambda_": 0.3, "mask": "authors", "noise": "gaussian", "seed": 2},
    {"method": "contrast", "labels": True, "turns": [("What is it?", "A cat.")]},
    {"method": "delimiter", "gain": 3, "layers": "0-0", "system": "Be brief.", "asked": [2]},
    {"recipe": RECIPE, "temperature": 0.5, "detail": "low", "reply_start": " a"},
]


def rows(table):
    return json.loads(table.to_json(orient="records"))


def compared(model, settings):
    result = model.compare(PHOTOS, PROMPT, max_tokens=2, top=2, full_logits=True, **settings)
    result = pickle.loads(pickle.dumps(result))
    arrays = ["candidates", "logits", "final_logits"]
    return {
        **{name: getattr(result, name) for name in ["baseline", "answer", "finding", "passes"]},
        **{name: np.nan_to_num(getattr(result, name)).tolist() for name in arrays},
        "full_logits": result.full_logits[..., 70:73].tolist(),
        "words": rows(result.words()),
        "table": rows(result.table()),
        "draws": "<svg" in result.svg,
        "prompt_ids": result.data["prompt_ids"],
    }


def refusal(call):
    try:
        call()
    except Exception as error:
        kinds = [leakscope.Error, leakscope.UsageError, ValueError, OSError]
        return [kind.__name__ for kind in kinds if isinstance(error, kind)]


def choose(step):
    assert step.stop_ids and isinstance(step.reply, leakscope.Reply)
    assert step.final.shape == step.logits["baseline"].shape
    return (2 * step.logits["f_1"] - step.logits["f_noise"]).argmax()


with leakscope.Model(TINY / "smolvlm", device="cpu", precision="exact", memory_check=True) as model:
    probe = model.probe(PHOTOS, ["a red square", "a blue circle"])
    trace = model.trace(PHOTOS, PROMPT, reply="A box.", word="box")
    reply = model.generate(PHOTOS, PROMPT, choose, max_tokens=3)
    seen = {
        "compare": [compared(model, settings) for settings in SETTINGS],
        "probe": {name: getattr(probe, name) for name in ["leak", "leak_method", "c", "c_method"]},
        "probe_warnings": probe.warnings,
        "probe_table": rows(probe.table()),
        "trace": [trace.reply, trace.finding, rows(trace.words()), rows(trace.table())],
        "generate": [reply.text, reply.token_ids],
        "tokens": [model.tokens_of("box"), model.decode([70, 71])],
        "refusals": [
            refusal(lambda: model.compare(PHOTOS, PROMPT, lambda_=2)),
            refusal(lambda: model.compare(PHOTOS, PROMPT, gain=2)),
            refusal(lambda: model.compare([TINY / "missing.png"], PROMPT)),
        ],
        "errors": [
            issubclass(leakscope.OutOfMemoryError, MemoryError),
            issubclass(leakscope.LinkError, ConnectionError),
        ],
    }
print(json.dumps(seen, separators=(",", ":")))
