#!/usr/bin/env python3
"""Adds adapters, a CLIP and a text-only model to the tiny checkpoints, with expected results."""

import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import (
    AutoImageProcessor,
    AutoTokenizer,
    CLIPConfig,
    CLIPImageProcessor,
    CLIPModel,
    Qwen2Config,
    Qwen2ForCausalLM,
)

import train_lora
from method import Settings
from reference import Reference, open_image
from tiny.weights import scaled

FAMILIES = ["smolvlm", "qwen2_vl", "qwen2_5_vl", "internvl", "onevision"]
IMAGES = ["images/wide.png", "images/tall.png"]
PROMPT = "Describe the first image."
CHAIN_PROMPT = (
    "<image><image>Is it red?\nSolve this in numbered steps. Give each a Question line, "
    "an Images line and an Answer line. End with the final answer."
)
CHAIN = (
    "Step 1\nQuestion: Hue?\nImages: 2\nAnswer: Red.\n"
    "Step 2\nQuestion: Both?\nImages: 1, 2\nAnswer: No.\nFinal answer: One is."
)
TEMPLATE = (
    "{% for m in messages %}{{ '<|im_start|>' + m['role'] + '\n' + m['content'] + '<|im_end|>\n' }}"
    "{% endfor %}<|im_start|>assistant\n"
)


def randomise(model: torch.nn.Module) -> None:
    torch.manual_seed(0)
    for name, weight in model.named_parameters():
        weight.data = scaled(name, torch.randn(weight.shape)) if weight.dim() else weight.data


def random_adapter(family: str, stabilised: bool) -> list[list[float]]:
    """On every linear layer, the tower's too. Gives each pass's first logits."""
    reference = Reference(family)
    torch.manual_seed(0)
    config = LoraConfig(
        r=2,
        lora_alpha=3,
        target_modules="all-linear",
        init_lora_weights=False,
        use_rslora=stabilised,
    )
    get_peft_model(reference.model, config).save_pretrained(f"adapters/{family}")
    images = [open_image(path) for path in IMAGES]
    question = reference.prepare(images, PROMPT, Settings(strength=0.9))
    return reference.next_logits(question, 4, [])[:, :40].double().round(decimals=5).tolist()


def taught_adapter() -> None:
    """Has the training script teach one chain by heart."""
    lessons = [
        (CHAIN_PROMPT, CHAIN, IMAGES),
        ("<image>Hue?", "Red.", IMAGES[1:]),
        ("<image><image>Both?", "No.", IMAGES),
    ]
    with tempfile.NamedTemporaryFile("w", dir=".") as records:
        for prompt, reply, images in lessons:
            messages = [{"content": prompt}, {"content": reply}]
            print(json.dumps({"messages": messages, "images": images}), file=records, flush=True)
        flags = "--model smolvlm --out adapters/taught --steps 300 --rate 0.01 --device cpu"
        train_lora.train(train_lora.parser().parse_args([records.name, *flags.split()]))


def clip() -> float:
    sizes = {"hidden_size": 16, "intermediate_size": 24, "num_attention_heads": 2}
    config = CLIPConfig(
        text_config={**sizes, "num_hidden_layers": 1, "vocab_size": 4},
        vision_config={**sizes, "num_hidden_layers": 2, "image_size": 32, "patch_size": 8},
        projection_dim=12,
    )
    model = CLIPModel(config).eval()
    randomise(model)
    model.save_pretrained("clip")
    CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32).save_pretrained("clip")
    processor = AutoImageProcessor.from_pretrained("clip", backend="pil")
    pixels = processor([open_image(path) for path in IMAGES], return_tensors="pt")
    first, second = model.visual_projection(model.vision_model(**pixels).pooler_output)
    return float(torch.cosine_similarity(first, second, dim=0))


def text_model() -> dict[str, Any]:
    tokenizer = AutoTokenizer.from_pretrained("qwen2_vl")
    tokenizer.chat_template = TEMPLATE
    sizes = {"hidden_size": 16, "intermediate_size": 24, "num_hidden_layers": 2}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 1}
    model = Qwen2ForCausalLM(Qwen2Config(vocab_size=len(tokenizer), **sizes, **heads)).eval()
    randomise(model)
    model.save_pretrained("text")
    tokenizer.save_pretrained("text")
    inputs = tokenizer.apply_chat_template([{"role": "user", "content": PROMPT}], return_dict=True)
    logits = model(torch.tensor([inputs["input_ids"]])).logits[0, -1, :40]
    return {"prompt_ids": inputs["input_ids"], "logits": logits.tolist()}


def main() -> None:
    # The adapters then name their models without a path.
    os.chdir(Path(__file__).resolve().parent.parent / "tests" / "fixtures" / "tiny")
    for folder in ("adapters", "clip", "text"):
        shutil.rmtree(folder, ignore_errors=True)
    taught_adapter()
    with torch.no_grad():
        adapters = {name: random_adapter(name, name == "qwen2_vl") for name in FAMILIES}
        expected = {"adapters": adapters, "clip": clip(), "text": text_model(), "chain": CHAIN}
    Path("expected/extras.json").write_text(json.dumps(expected) + "\n")
    for card in Path("adapters").glob("*/README.md"):
        card.unlink()


if __name__ == "__main__":
    main()
