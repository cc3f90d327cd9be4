"""Copy passes, the gate and the image alone on transformers, for every family.

    python -m tools.oracle.copies IMAGE... --prompt TEXT --reply TEXT --asked K

It prints which tokens of the reply the asked image could not have given.
"""

import argparse
import json
from dataclasses import dataclass

import torch
from PIL import Image

from tools.oracle.causal import Json, along, reply_ids, rounded
from tools.oracle.edits import Spans, decoder_layers, edited
from tools.oracle.method import Settings
from tools.oracle.reference import Question, Reference, open_image

LEAK_NATS = 2.0


def nearest(asked: list[int], count: int) -> list[int]:
    """The asked image that each place shows; of two as near, the earlier. All count from 1."""
    return [min(asked, key=lambda k: (abs(k - place), k)) for place in range(1, count + 1)]


@dataclass
class Copier:
    """Images count from 1."""

    reference: Reference
    images: list[Image.Image]
    prompt: str
    settings: Settings

    def __post_init__(self) -> None:
        self.numbers = list(range(1, len(self.images) + 1))
        self.question = self.showing(self.numbers)

    def showing(self, shown: list[int]) -> Question:
        """Through the processor again, since images of unlike sizes have unlike token counts."""
        images = [self.images[k - 1] for k in shown]
        return self.reference.prepare(images, self.prompt, self.settings)

    def log_probabilities(self, shown: list[int], reply: list[int]) -> torch.Tensor:
        return along(self.reference.logits(self.showing(shown), 0, reply[:-1]), reply)

    def baseline(self, reply: list[int]) -> torch.Tensor:
        return self.log_probabilities(self.numbers, reply)

    def copies(self, reply: list[int]) -> torch.Tensor:
        """Images by tokens."""
        count = len(self.images)
        return torch.stack([self.log_probabilities([k] * count, reply) for k in self.numbers])

    def judge(self, reply: list[int], asked: int) -> Json:
        """`leaked_from` is the likeliest other image, even one too weak to be named a source."""
        baseline, copies = self.baseline(reply), self.copies(reply)
        losses = baseline - copies[asked - 1]
        others = copies.index_fill(0, torch.tensor(asked - 1), -torch.inf)
        tokens = []
        for place, token in enumerate(reply):
            text = self.reference.tokenizer.decode([token])
            is_leaked = any(map(str.isalnum, text)) and float(losses[place]) >= LEAK_NATS
            tokens.append(
                {
                    "id": token,
                    "text": text,
                    "log_probability": rounded(baseline)[place],
                    "copies": rounded(copies[:, place]),
                    "leaked_from": int(others[:, place].argmax()) + 1 if is_leaked else None,
                }
            )
        return {"prompt_ids": self.question.prompt_ids, "tokens": tokens}

    def gate(self, asked: list[int], limit: int) -> Json:
        """The greedy reply when no text attends to the other images. Later images still do."""
        reference, question = self.reference, self.question
        layers = {"start": 0, "end": len(decoder_layers(reference))}
        cuts = [
            {"kind": "knockout", "source": {"image": k - 1}, "readers": readers, "layers": layers}
            for k in self.numbers
            if k not in asked
            for readers in ("question", "reply")
        ]
        tokens: list[int] = []
        steps = []
        while len(tokens) < limit and reference.stops.isdisjoint(tokens):
            with edited(reference, Spans(reference, question, len(tokens)), cuts):
                steps.append(reference.next_logits(question, 1, tokens))
            tokens.append(int(steps[-1].argmax()))
        return chosen(tokens, steps)

    def alone(self, asked: int, prompt: str, limit: int) -> Json:
        """The greedy reply to `prompt`, which the caller has rewritten for one image."""
        question = self.reference.prepare([self.images[asked - 1]], prompt, self.settings)
        return chosen(*self.reference.decode(question, [1.0], limit))


def chosen(tokens: list[int], steps: list[torch.Tensor]) -> Json:
    logits = torch.cat(steps)[range(len(tokens)), tokens]
    return {"token_ids": tokens, "logits": rounded(logits)}


def parser() -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=__doc__)
    result.add_argument("images", nargs="+")
    result.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    result.add_argument("--detail", choices=["low", "native"], default="low")
    result.add_argument("--prompt", required=True)
    result.add_argument("--reply", required=True)
    result.add_argument("--asked", type=int, required=True, help="from 1")
    return result


def run(args: argparse.Namespace) -> Json:
    reference = Reference(args.model)
    images = [open_image(path) for path in args.images]
    copier = Copier(reference, images, args.prompt, Settings(detail=args.detail))
    return copier.judge(reply_ids(reference, copier.question, args.reply), args.asked)


if __name__ == "__main__":
    with torch.inference_mode():
        print(json.dumps(run(parser().parse_args()), separators=(",", ":")))
