"""Decoding for every family as a careful PyTorch user would write it, for fair timing.

Each picture is encoded once, and the passes run as one batch with a key-value cache.
"""

import time

import numpy as np
import torch
from PIL import Image

from tools.oracle.method import Settings, passes
from tools.oracle.reference import Question, Reference
from tools.oracle.report import Comparison

VISION_INPUTS = (
    "pixel_values",
    "pixel_attention_mask",
    "image_grid_thw",
    "image_sizes",
    "batch_num_images",
)


def encode(
    reference: Reference, question: Question, images: list[np.ndarray]
) -> list[torch.Tensor]:
    """Each image's features, from its normalised tiles."""
    inputs = reference.arguments(question, images, [])
    output = reference.model.get_image_features(
        **{key: inputs[key] for key in VISION_INPUTS if key in inputs}
    )
    features = torch.cat([part.flatten(0, -2) for part in output.pooler_output])
    # In every family, a prompt's images get tokens in proportion to their resized pixels.
    sizes = [question.tiles[k].size for k in question.order]
    shown = features.split([len(features) * size // sum(sizes) for size in sizes])
    return [shown[question.order.index(k)] for k in range(len(images))]


def embed(reference: Reference, question: Question) -> torch.Tensor:
    """The decoder's input for each pass."""
    model = reference.model
    ids = question.inputs["input_ids"].to(model.device)
    inputs = model.get_input_embeddings()(ids).repeat(len(question.passes), 1, 1)
    clean, masked = (encode(reference, question, x) for x in (question.clean, question.masked))
    shared = question.noise is question.masked
    noise = masked if shared else encode(reference, question, question.noise)
    for row, features in zip(inputs, passes(clean, masked, noise), strict=True):
        shown = [features[k] for k in question.order]
        row[ids[0] == model.config.image_token_id] = torch.cat(shown)
    return inputs


def positions(reference: Reference, question: Question) -> torch.Tensor:
    """Shaped (1, token), or (3, 1, token) for Qwen's M-RoPE."""
    inputs = question.inputs
    if "image_grid_thw" not in inputs:
        return torch.arange(len(question.prompt_ids))[None]
    return reference.model.model.get_rope_index(
        inputs["input_ids"], inputs["mm_token_type_ids"], inputs["image_grid_thw"]
    )[0]


def decode(
    reference: Reference,
    inputs: torch.Tensor,
    places: torch.Tensor,
    weights: list[float],
    limit: int,
) -> tuple[list[int], list[torch.Tensor]]:
    """Greedy tokens from the weighted sum of the rows' logits, and those logits a step."""
    model = reference.model
    tokens: list[int] = []
    steps, cache = [], None
    places = places.to(model.device).repeat_interleave(len(inputs), dim=-2)
    while len(tokens) < limit and reference.stops.isdisjoint(tokens):
        output = model.get_decoder()(
            inputs_embeds=inputs, position_ids=places, cache=cache, use_cache=True
        )
        cache = output.cache
        logits = model.lm_head(output.last_hidden_state[:, -1])
        steps.append(logits[:, : reference.vocabulary].float().cpu())
        tokens.append(int((torch.tensor(weights) @ steps[-1]).argmax()))
        chosen = torch.full((len(inputs), 1), tokens[-1], device=model.device)
        inputs, places = model.get_input_embeddings()(chosen), places[..., -1:] + 1
    return tokens, steps


def compare(
    reference: Reference, images: list[Image.Image], prompt: str, settings: Settings, limit: int
) -> Comparison:
    start = time.perf_counter()
    question = reference.prepare(images, prompt, settings)
    inputs, places = embed(reference, question), positions(reference, question)
    weights = settings.weights(len(images))
    baseline, _ = decode(reference, inputs[:1], places, [1.0], limit)
    tokens, logits = decode(reference, inputs, places, weights, limit)
    seconds = time.perf_counter() - start
    return Comparison(question.prompt_ids, baseline, tokens, logits, weights, seconds)
