"""Labels, order contrast, delimiter scaling and isolation on transformers, for every family.

    python -m tools.oracle.methods IMAGE... --prompt TEXT --method contrast --labels

It prints the fields of `leakscope compare --json`. docs/methods.md has the definitions.
"""

import argparse
import json
import math
from dataclasses import dataclass

import torch
from PIL import Image

from tools.oracle.causal import Json, encode_once
from tools.oracle.edits import Edit, Spans, edited
from tools.oracle.method import Settings
from tools.oracle.reference import Question, Reference, open_image

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
CUTOFF = 0.1


@dataclass(frozen=True)
class Method:
    method: str
    labels: bool = False
    alpha: float = 1.0
    gain: float = 8.0
    layers: tuple[int, int] = (0, 3)
    detail: str = "low"

    def edit(self) -> Edit:
        layers = {"start": self.layers[0], "end": self.layers[1] + 1}
        if self.method == "delimiter":
            return {"kind": "scale", "span": "delimiters", "gain": self.gain, "layers": layers}
        return {"kind": "knockout", "source": "images", "readers": "images", "layers": layers}


def with_labels(prompt: str, count: int) -> str:
    return "".join(f"The {ORDINALS[k]} image:{{{k + 1}}}\n" for k in range(count)) + prompt


def final_logits(
    reference: Reference, orders: list[Question], tokens: list[int], method: Method
) -> tuple[torch.Tensor, torch.Tensor]:
    """The baseline's logits after `tokens`, and the method's."""
    baseline, *rotations = (reference.logits(order, 0, tokens)[-1] for order in orders)
    if method.method == "contrast":
        final = (1 + method.alpha) * baseline - method.alpha * torch.stack(rotations).mean(0)
        return baseline, final.masked_fill(baseline < baseline.max() + math.log(CUTOFF), -math.inf)
    with edited(reference, Spans(reference, orders[0], len(tokens)), [method.edit()]):
        return baseline, reference.logits(orders[0], 0, tokens)[-1]


def decode(
    reference: Reference, images: list[Image.Image], prompt: str, method: Method, limit: int
) -> Json:
    text = with_labels(prompt, len(images)) if method.labels else prompt
    rotations = range(len(images) if method.method == "contrast" else 1)
    settings = Settings(detail=method.detail)
    orders = [reference.prepare(images[by:] + images[:by], text, settings) for by in rotations]
    tokens: list[int] = []
    steps = []
    while len(tokens) < limit and reference.stops.isdisjoint(tokens):
        baseline, final = final_logits(reference, orders, tokens, method)
        token = int(final.argmax())
        tokens.append(token)
        logits = {"baseline": baseline[token], "final": final[token]}
        steps.append({"token_id": token, **{k: round(float(v), 6) for k, v in logits.items()}})
    return {"prompt_ids": orders[0].prompt_ids, "steps": steps}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", nargs="+")
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--prompt", required=True)
    parser.add_argument("--method", choices=["contrast", "delimiter", "isolate"], required=True)
    parser.add_argument("--labels", action="store_true")
    parser.add_argument("--alpha", type=float, default=1.0)
    parser.add_argument("--gain", type=float, default=8.0)
    parser.add_argument("--layers", type=int, nargs=2, default=(0, 3), help="first and last")
    parser.add_argument("--max-tokens", type=int, default=16)
    args = parser.parse_args()
    reference = Reference(args.model)
    if args.method != "contrast":
        encode_once(reference)
    method = Method(args.method, args.labels, args.alpha, args.gain, args.layers)
    images = [open_image(path) for path in args.images]
    result = decode(reference, images, args.prompt, method, args.max_tokens)
    print(json.dumps(result, separators=(",", ":")))


if __name__ == "__main__":
    with torch.inference_mode():
        main()
