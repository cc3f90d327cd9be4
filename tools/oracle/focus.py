"""FOCUS on unmodified Hugging Face transformers: the numerical reference and the speed peer.

Greedy and float32. Prints the JSON of `leakscope compare --json`, or with --probe that of
`leakscope probe --json`. The packages that it needs are in requirements.txt.
"""

import argparse
import json
import time
from typing import Any

import torch
from PIL import Image
from transformers import AutoConfig, AutoModelForImageTextToText, AutoProcessor

from tools.oracle import cached
from tools.oracle.method import Settings, passes
from tools.oracle.noise import uniform
from tools.oracle.probe import probe
from tools.oracle.reference import Reference, message, open_image
from tools.oracle.report import Comparison


class Oracle:
    """The speed peer: SmolVLM on a CPU, one tile an image, `paper` mask with uniform noise."""

    def __init__(self, name: str, backend: str = "pil") -> None:
        self.processor = AutoProcessor.from_pretrained(name, backend=backend)
        self.processor.image_processor.do_image_splitting = False
        self.tokenizer = self.processor.tokenizer
        self.model = AutoModelForImageTextToText.from_pretrained(name, dtype=torch.float32).eval()
        self.decoder = self.model.model.text_model
        self.stop = self.tokenizer.convert_tokens_to_ids("<end_of_utterance>")

    def prepare(self, images: list[Image.Image], prompt: str) -> tuple[torch.Tensor, torch.Tensor]:
        """Prompt ids, and pixels in [0, 1] shaped (image, channel, row, column)."""
        content = [{"type": "image"} for _ in images] + [{"type": "text", "text": prompt}]
        text = self.processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        inputs = self.processor(text=text, images=[images], return_tensors="pt")
        return inputs["input_ids"][0], inputs["pixel_values"][0] * 0.5 + 0.5

    @staticmethod
    def mask(pixels: torch.Tensor, strength: float, seed: int, slot: int) -> torch.Tensor:
        channels, rows, columns = pixels.shape
        noise = torch.from_numpy(uniform(seed, slot, pixels.numel()))
        noise = noise.reshape(rows, columns, channels).permute(2, 0, 1)
        return (1 - strength) * pixels + strength * noise

    def encode(self, pixels: torch.Tensor) -> torch.Tensor:
        hidden = self.model.model.vision_model(pixel_values=(pixels[None] - 0.5) / 0.5)
        return self.model.model.connector(hidden.last_hidden_state)[0]

    def decode(
        self, ids: torch.Tensor, rows: list[list[torch.Tensor]], weights: list[float], limit: int
    ) -> tuple[list[int], list[torch.Tensor]]:
        """Greedy tokens from the weighted sum of the rows' logits, and those logits a step."""
        embed = self.decoder.get_input_embeddings()
        inputs = embed(ids).repeat(len(rows), 1, 1)
        for row, features in zip(inputs, rows, strict=True):
            row[ids == self.model.config.image_token_id] = torch.cat(features)
        tokens: list[int] = []
        steps, cache = [], None
        while len(tokens) < limit and self.stop not in tokens:
            output = self.decoder(inputs_embeds=inputs, cache=cache, use_cache=True)
            cache = output.cache
            steps.append(self.model.lm_head(output.last_hidden_state[:, -1]))
            tokens.append(int((torch.tensor(weights) @ steps[-1]).argmax()))
            inputs = embed(torch.full((len(rows), 1), tokens[-1]))
        return tokens, steps

    def compare(self, images: list[Image.Image], args: argparse.Namespace) -> dict[str, Any]:
        start = time.perf_counter()
        ids, pixels = self.prepare(images, args.prompt)
        clean = [self.encode(p) for p in pixels]
        masked = [
            self.encode(self.mask(p, args.strength, args.seed, k)) for k, p in enumerate(pixels)
        ]
        weights = Settings(target=args.target, alpha=args.alpha).weights(len(images))
        baseline, _ = self.decode(ids, [clean], [1.0], args.max_tokens)
        tokens, logits = self.decode(ids, passes(clean, masked, masked), weights, args.max_tokens)
        seconds = time.perf_counter() - start
        result = Comparison(ids.tolist(), baseline, tokens, logits, weights, seconds)
        return result.json(self.tokenizer, args.top)


def parser() -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=__doc__)
    result.add_argument("images", nargs="+")
    task = result.add_mutually_exclusive_group(required=True)
    task.add_argument("--prompt", help="{2} in it places image 2 there")
    task.add_argument("--probe", action="store_true", help="measure the leakage score")
    result.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    result.add_argument("--device", default="cpu")
    result.add_argument("--detail", choices=["low", "native"], default="low")
    result.add_argument("--method", choices=["baseline", "focus", "targeted", "vcd"])
    result.add_argument("--mask", choices=["paper", "authors"], default="paper")
    result.add_argument(
        "--noise", choices=["uniform", "gaussian", "impulse", "diffusion"], default="uniform"
    )
    result.add_argument("--lambda", dest="strength", type=float, default=1.0)
    result.add_argument("--alpha", type=float, default=0.4)
    result.add_argument("--target", type=int, help="use only this image's focused pass (from 1)")
    result.add_argument("--seed", type=int, default=0)
    result.add_argument("--max-tokens", type=int, default=24)
    result.add_argument("--top", type=int, default=5)
    result.add_argument("--caption", action="append", default=[], help="one for each image")
    result.add_argument("--merged", help="the caption that mixes both images")
    result.add_argument("--fixed-order", action="store_true", help="do not rotate the options")
    return result


def checked_settings(args: argparse.Namespace) -> Settings:
    method = args.method or ("focus" if args.target is None else "targeted")
    if (method == "targeted") != (args.target is not None):
        parser().error("--target goes with the targeted method, which needs it")
    if args.target is not None and not 1 <= args.target <= len(args.images):
        parser().error(f"--target must be from 1 to {len(args.images)}")
    if args.probe and not len(args.images) == len(args.caption) == 2:
        parser().error("--probe needs two images and two --caption")
    return Settings(
        args.detail,
        method,
        args.target,
        args.mask,
        args.noise,
        args.strength,
        args.alpha,
        args.seed,
    )


def suits_oracle(args: argparse.Namespace, settings: Settings) -> bool:
    content, _ = message(args.prompt, 0)
    return (
        (args.device, args.detail, args.mask, args.noise) == ("cpu", "low", "paper", "uniform")
        and settings.method in ("focus", "targeted")
        and all(part["type"] == "text" for part in content)
        and AutoConfig.from_pretrained(args.model).model_type in ("idefics3", "smolvlm")
    )


def run(args: argparse.Namespace) -> dict[str, Any]:
    settings = checked_settings(args)
    images = [open_image(path) for path in args.images]
    if not args.probe and suits_oracle(args, settings):
        return Oracle(args.model).compare(images, args)
    reference = Reference(args.model, args.device)
    if args.probe:
        return probe(reference, images, args.caption, settings, args.merged, args.fixed_order)
    result = cached.compare(reference, images, args.prompt, settings, args.max_tokens)
    return result.json(reference.tokenizer, args.top)


if __name__ == "__main__":
    with torch.inference_mode():
        print(json.dumps(run(parser().parse_args())))
