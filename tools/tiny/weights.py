"""Random weights under the released tensor names."""

from collections.abc import Iterable
from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import AutoConfig, AutoModelForImageTextToText

from tools.tiny.configs import Blueprint, write_json

Tensors = dict[str, torch.Tensor]


def tensor_shapes(blueprint: Blueprint, folder: Path) -> dict[str, torch.Size]:
    """Released names and shapes, from the model class for the config in `folder`."""
    with torch.device("meta"):
        model = AutoModelForImageTextToText.from_config(AutoConfig.from_pretrained(folder))
    tied = blueprint.files["config"].get("tie_word_embeddings", False)
    return {
        blueprint.released_name(name): tensor.shape
        for name, tensor in model.state_dict().items()
        if not (tied and name == "lm_head.weight")
    }


def is_vocabulary(name: str) -> bool:
    return "embed_tokens" in name or "lm_head" in name


def scaled(name: str, draws: torch.Tensor) -> torch.Tensor:
    """Turns normal draws into a tensor that keeps activations near 1 and matters to the result."""
    if is_vocabulary(name):
        return 0.4 * draws
    if any(part in name for part in ("position_embedding", "cls_token", "image_newline")):
        return 0.7 * draws
    if name.endswith("bias"):
        return 0.2 * draws
    if name == "model.norm.weight":
        # Mixed signs keep a tied head from repeating the last token for ever.
        return draws.sign() + 0.25 * draws
    if draws.dim() == 1:
        return 1 + 0.25 * draws
    # Sharper attention depends more on positions.
    gain = 1.4 if "q_proj" in name or "k_proj" in name else 1.0
    return gain * draws / draws[0].numel() ** 0.5


def random_tensors(blueprint: Blueprint, folder: Path, seed: int) -> Tensors:
    generator = torch.Generator().manual_seed(seed)
    dtype = getattr(torch, blueprint.files["config"]["torch_dtype"])
    ordinary = blueprint.tokenizer.get_vocab_size(with_added_tokens=False)
    real = blueprint.tokenizer.get_vocab_size()
    tensors = {}
    for name, shape in sorted(tensor_shapes(blueprint, folder).items()):
        tensor = scaled(name, torch.randn(shape, generator=generator))
        if is_vocabulary(name):
            # Control tokens seldom win, and padded rows win unless they are dropped.
            tensor[ordinary:real] *= 0.5
            tensor[real:] *= 6
        tensors[name] = tensor.to(dtype)
    return tensors


def save_shards(folder: Path, shards: Iterable[Tensors], count: int) -> None:
    if count == 1:
        save_file(next(iter(shards)), folder / "model.safetensors", {"format": "pt"})
        return
    places: dict[str, str] = {}
    size = 0
    for index, shard in enumerate(shards, start=1):
        file = f"model-{index:05}-of-{count:05}.safetensors"
        save_file(shard, folder / file, {"format": "pt"})
        places.update(dict.fromkeys(shard, file))
        size += sum(tensor.nbytes for tensor in shard.values())
    content = {"metadata": {"total_size": size}, "weight_map": dict(sorted(places.items()))}
    write_json(folder / "model.safetensors.index.json", content)
