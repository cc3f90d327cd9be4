"""The JSON of `leakscope compare --json`."""

from dataclasses import dataclass
from typing import Any

import torch


@dataclass
class Comparison:
    prompt_ids: list[int]
    baseline: list[int]
    tokens: list[int]
    logits: list[torch.Tensor]
    """For each step, a row for each pass."""
    weights: list[float]
    seconds: float

    def json(self, tokenizer: Any, top: int) -> dict[str, Any]:
        def answer(tokens: list[int]) -> dict[str, Any]:
            return {"text": tokenizer.decode(tokens, skip_special_tokens=True), "token_ids": tokens}

        steps = []
        for token, rows in zip(self.tokens, self.logits, strict=True):
            final = torch.tensor(self.weights) @ rows
            candidates = [
                {
                    "id": i,
                    "text": tokenizer.decode([i]),
                    "baseline": round(float(rows[0, i]), 4),
                    "focused": [round(float(x), 4) for x in rows[1:-1, i]],
                    "noise": round(float(rows[-1, i]), 4),
                    "final": round(float(final[i]), 4),
                }
                for i in final.topk(top).indices.tolist()
            ]
            steps.append({"token_id": token, "candidates": candidates})
        return {
            "prompt_ids": self.prompt_ids,
            "baseline": answer(self.baseline),
            "focus": answer(self.tokens),
            "steps": steps,
            "seconds": {"run": round(self.seconds, 2)},
        }
