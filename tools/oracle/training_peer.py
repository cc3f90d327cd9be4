"""PEFT's side of `cargo bench -- training`. For each line of stdin, it prints one number.

It gets leakscope's advantages: the images are encoded once, and the examples are packed into one
sequence. Arguments: a SmolVLM model, and a JSON file of examples that start with the same images.
"""

import json
import resource
import sys
import time
from pathlib import Path

import torch

from tools.oracle.families import Inputs
from tools.oracle.guidance import ByProjection, Roles
from tools.oracle.reference import Reference
from tools.train_lora import Example, Learner, arguments, lay_out

RATE = 1e-4


class PackedLearner(Learner):
    """It learns one batch again and again."""

    def __init__(self, model: str, examples: list[Example]) -> None:
        super().__init__(Reference(model), seed=0)
        self.layout = lay_out(examples, self.reference)
        held = [example for example in examples if example.is_held]
        self.inputs, self.held_inputs = self.packed(examples), self.packed(held)
        aims = zip(examples, self.layout.paths, strict=True)
        self.aims = torch.tensor([row for x, path in aims for row in path[-len(x.reply) :]])

    @torch.no_grad()
    def packed(self, examples: list[Example]) -> Inputs:
        paths = lay_out(examples, self.reference).paths
        rows = max(map(max, paths)) + 1
        ids, positions = torch.zeros(2, rows, dtype=torch.long)
        mask = torch.zeros(rows, rows, dtype=torch.bool)
        for example, path in zip(examples, map(torch.tensor, paths), strict=True):
            ids[path] = arguments(self.reference, example)["input_ids"][0]
            positions[path] = torch.arange(len(path))
            mask[path[:, None], path] = True
        tiles = arguments(self.reference, examples[0])["pixel_values"].split(1, dim=1)
        encode = self.reference.model.model.get_image_features
        features = [encode(tile).pooler_output[0] for tile in tiles]
        embeddings = self.model.get_input_embeddings()(ids)
        embeddings[ids == self.model.config.image_token_id] = torch.cat(features)
        return {
            "inputs_embeds": embeddings[None],
            "position_ids": positions[None],
            "attention_mask": mask.tril()[None, None],
        }

    def forward(
        self, examples: list[Example]
    ) -> tuple[list[torch.Tensor], dict[str, ByProjection], Roles]:
        logits = self.model(**self.inputs, use_cache=False, logits_to_keep=self.aims).logits[0]
        return logits.split([len(x.reply) for x in examples]), self.seen, self.layout.roles

    def untaught(self, held: list[Example]) -> ByProjection:
        self.model(**self.held_inputs, use_cache=False, logits_to_keep=1)
        return dict(self.seen["mixed"])


def serve(model: str, file: str) -> None:
    examples = [Example(**fields) for fields in json.loads(Path(file).read_text())]
    learner, loss = PackedLearner(model, examples), 0.0
    learner.whiten([examples])
    for line in sys.stdin:
        work, start = line.strip(), time.perf_counter()
        if work == "step":
            loss, *_ = learner.backward(examples)
            learner.update(RATE)
        seconds = time.perf_counter() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        print({"step": seconds, "loss": loss, "memory": peak}[work], flush=True)


if __name__ == "__main__":
    serve(*sys.argv[1:])
