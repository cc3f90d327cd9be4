"""Each family's files other than its weights, in the style of the released checkpoints."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from tools.tiny import templates, vocabulary
from tools.tiny.vocabulary import qwen_tokenizer, tokenizer_config

Json = dict[str, Any]
HALVES = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
CLIP = {
    "image_mean": [0.48145466, 0.4578275, 0.40821073],
    "image_std": [0.26862954, 0.26130258, 0.27577711],
}
STEPS = {
    **dict.fromkeys(("do_convert_rgb", "do_resize", "do_rescale", "do_normalize"), True),
    "rescale_factor": 1 / 255,
    "resample": 3,
}
TOWER = {
    "hidden_size": 20,
    "intermediate_size": 36,
    "num_attention_heads": 2,
    "num_hidden_layers": 2,
}
QWEN_PREFIXES = {"model.language_model.": "model.", "model.visual.": "visual."}
LLAVA_PREFIXES = {
    "model.language_model.": "language_model.model.",
    "lm_head.": "language_model.lm_head.",
    "model.": "",
}


@dataclass
class Blueprint:
    tokenizer: Tokenizer
    files: dict[str, Json]
    """JSON files by their stem."""
    prefixes: dict[str, str] = field(default_factory=dict)
    """From transformers' tensor names to the released ones; the first match wins."""
    shards: int = 1

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
        for stem, content in self.files.items():
            write_json(folder / f"{stem}.json", content)

    def released_name(self, name: str) -> str:
        for old, new in self.prefixes.items():
            if name.startswith(old):
                return new + name.removeprefix(old)
        return name


def write_json(path: Path, content: Json) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n")


def chat_ids(tokenizer: Tokenizer) -> Json:
    start, stop = map(tokenizer.token_to_id, ("<|endoftext|>", "<|im_end|>"))
    return {"bos_token_id": start, "eos_token_id": stop}


def qwen_decoder(tokenizer: Tokenizer) -> Json:
    # A small theta, so that every one of the five frequencies matters in a short prompt.
    return {
        "model_type": "qwen2",
        **chat_ids(tokenizer),
        "hidden_act": "silu",
        "hidden_size": 60,
        "intermediate_size": 44,
        "max_position_embeddings": 8192,
        "num_attention_heads": 6,
        "num_hidden_layers": 2,
        "num_key_value_heads": 2,
        "rms_norm_eps": 1e-6,
        "rope_theta": 200.0,
        "use_sliding_window": False,
        "vocab_size": tokenizer.get_vocab_size() + 7,
    }


def smolvlm() -> Blueprint:
    tokenizer = vocabulary.smolvlm_tokenizer()
    text = {
        "model_type": "llama",
        "head_dim": 10,
        "hidden_size": 40,
        "intermediate_size": 44,
        "max_position_embeddings": 8192,
        "num_attention_heads": 4,
        "num_hidden_layers": 2,
        "num_key_value_heads": 2,
        "pad_token_id": tokenizer.token_to_id("<|im_end|>"),
        "rms_norm_eps": 1e-5,
        "rope_theta": 300,
        "tie_word_embeddings": False,
        "vocab_size": tokenizer.get_vocab_size(),
    }
    tower = {**TOWER, "hidden_act": "gelu_pytorch_tanh", "layer_norm_eps": 1e-6}
    processor = {"processor_class": "Idefics3Processor"}
    files: dict[str, Json] = {
        "config": {
            "architectures": ["Idefics3ForConditionalGeneration"],
            "model_type": "idefics3",
            "image_token_id": tokenizer.token_to_id("<image>"),
            "pad_token_id": text["pad_token_id"],
            "scale_factor": 2,
            "text_config": text,
            "tie_word_embeddings": False,
            "torch_dtype": "float32",
            "vision_config": {**tower, "image_size": 48, "patch_size": 6, "num_channels": 3},
        },
        "generation_config": {"eos_token_id": tokenizer.token_to_id("<end_of_utterance>")},
        "preprocessor_config": {
            **STEPS,
            **HALVES,
            **processor,
            "image_processor_type": "Idefics3ImageProcessor",
            "do_image_splitting": True,
            "do_pad": True,
            "max_image_size": {"longest_edge": 48},
            "resample": 1,
            "size": {"longest_edge": 192},
        },
        "processor_config": {**processor, "image_seq_len": 16},
        "chat_template": {"chat_template": templates.SMOLVLM},
        "tokenizer_config": tokenizer_config(
            tokenizer,
            tokenizer_class="GPT2Tokenizer",
            bos_token="<|im_start|>",
            eos_token="<end_of_utterance>",
            pad_token="<|im_end|>",
            unk_token="<|endoftext|>",
        ),
    }
    return Blueprint(tokenizer, files)


def qwen(tokenizer: Tokenizer, name: str, tower: Json, max_tokens: int) -> Blueprint:
    markers = {
        "vision_start_token_id": "<|vision_start|>",
        "vision_end_token_id": "<|vision_end|>",
        "vision_token_id": "<|vision_pad|>",
        "image_token_id": "<|image_pad|>",
        "video_token_id": "<|video_pad|>",
    }
    start, stop = chat_ids(tokenizer).values()
    patches = {"patch_size": 14, "temporal_patch_size": 2}
    files: dict[str, Json] = {
        "config": {
            "architectures": [f"{name}ForConditionalGeneration"],
            **qwen_decoder(tokenizer),
            **{key: tokenizer.token_to_id(text) for key, text in markers.items()},
            "rope_scaling": {"type": "mrope", "mrope_section": [1, 2, 2]},
            "sliding_window": 32768,
            "torch_dtype": "bfloat16",
            "vision_config": {**patches, "in_chans": 3, "spatial_merge_size": 2, **tower},
        },
        "generation_config": {"pad_token_id": start, "eos_token_id": [stop, start]},
        "preprocessor_config": {
            **CLIP,
            **patches,
            "merge_size": 2,
            "min_pixels": 4 * 28 * 28,
            "max_pixels": max_tokens * 28 * 28,
            "image_processor_type": "Qwen2VLImageProcessor",
            "processor_class": f"{name}Processor",
        },
        "chat_template": {"chat_template": templates.QWEN},
        "tokenizer_config": tokenizer_config(tokenizer),
    }
    return Blueprint(tokenizer, files, QWEN_PREFIXES)


def qwen2_vl() -> Blueprint:
    tower = {"depth": 2, "embed_dim": 24, "mlp_ratio": 3, "num_heads": 2, "hidden_size": 60}
    # The checkpoint's own limit lies between low detail's and the large picture's size.
    blueprint = qwen(qwen_tokenizer(vocabulary.QWEN), "Qwen2VL", tower, max_tokens=320)
    blueprint.files["config"] |= {"model_type": "qwen2_vl", "tie_word_embeddings": True}
    return blueprint


def qwen2_5_vl(ordinary_tokens: int = 0) -> Blueprint:
    tower = {
        "depth": 3,
        "fullatt_block_indexes": [1],
        "hidden_act": "silu",
        "hidden_size": 24,
        "intermediate_size": 22,
        "num_heads": 2,
        "out_hidden_size": 60,
        "tokens_per_second": 2,
        "window_size": 84,
    }
    tokenizer = qwen_tokenizer(vocabulary.QWEN, ordinary_tokens)
    blueprint = qwen(tokenizer, "Qwen2_5_VL", tower, max_tokens=16384)
    blueprint.files["config"] |= {"model_type": "qwen2_5_vl", "tie_word_embeddings": False}
    blueprint.files["generation_config"]["repetition_penalty"] = 1.05
    blueprint.shards = 2
    return blueprint


def internvl() -> Blueprint:
    tokenizer = qwen_tokenizer(vocabulary.INTERNVL)
    scaling = {"factor": 2.0, "rope_type": "dynamic", "type": "dynamic"}
    markers = {
        "start_image_token": "<img>",
        "end_image_token": "</img>",
        "context_image_token": "<IMG_CONTEXT>",
        "video_token": "<video>",
    }
    processor = {"processor_class": "InternVLProcessor"}
    files: dict[str, Json] = {
        # As in the release, nothing says that the head is untied but its presence in the file.
        "config": {
            "architectures": ["InternVLForConditionalGeneration"],
            "model_type": "internvl",
            "downsample_ratio": 0.5,
            "image_seq_length": 9,
            "image_token_id": tokenizer.token_to_id("<IMG_CONTEXT>"),
            "projector_hidden_act": "gelu",
            "text_config": {**qwen_decoder(tokenizer), "rope_scaling": scaling},
            "torch_dtype": "bfloat16",
            "vision_config": {
                "model_type": "internvl_vision",
                **TOWER,
                "attention_bias": True,
                "hidden_act": "gelu",
                "image_size": [42, 42],
                "layer_norm_eps": 1e-6,
                "norm_type": "layer_norm",
                "patch_size": [7, 7],
                "use_absolute_position_embeddings": True,
                "use_mean_pooling": True,
                "use_qk_norm": False,
            },
            "vision_feature_layer": -1,
            "vision_feature_select_strategy": "default",
        },
        "generation_config": chat_ids(tokenizer),
        "preprocessor_config": {
            **STEPS,
            **IMAGENET,
            **processor,
            "image_processor_type": "GotOcr2ImageProcessorFast",
            "crop_to_patches": False,
            "max_patches": 12,
            "min_patches": 1,
            "size": {"height": 42, "width": 42},
        },
        "processor_config": {**processor, "image_seq_length": 9},
        "chat_template": {"chat_template": templates.INTERNVL},
        "tokenizer_config": tokenizer_config(tokenizer, **markers, extra_special_tokens=markers),
    }
    return Blueprint(tokenizer, files, LLAVA_PREFIXES)


def onevision() -> Blueprint:
    tokenizer = qwen_tokenizer(vocabulary.ONEVISION)
    sides = range(40, 161, 40)
    grid = {"image_grid_pinpoints": [[height, width] for height in sides for width in sides]}
    # Eight tiles' worth: `large` is scaled down, and `wide` is within the 10% that is let pass.
    features = {"vision_aspect_ratio": "anyres_max_8", "vision_feature_select_strategy": "full"}
    processor = {"processor_class": "LlavaOnevisionProcessor"}
    tower = {**TOWER, "image_size": 40, "patch_size": 7, "vision_use_head": False}
    files: dict[str, Json] = {
        "config": {
            "architectures": ["LlavaOnevisionForConditionalGeneration"],
            "model_type": "llava_onevision",
            **grid,
            **features,
            "image_token_index": tokenizer.token_to_id("<image>"),
            "video_token_index": tokenizer.token_to_id("<video>"),
            "projector_hidden_act": "gelu",
            "text_config": qwen_decoder(tokenizer),
            "tie_word_embeddings": False,
            "torch_dtype": "float16",
            "vision_config": {"model_type": "siglip_vision_model", **tower},
            "vision_feature_layer": -1,
        },
        "generation_config": chat_ids(tokenizer),
        "preprocessor_config": {
            **STEPS,
            **HALVES,
            **grid,
            **processor,
            "image_processor_type": "LlavaOnevisionImageProcessor",
            "do_pad": True,
            "size": {"height": 40, "width": 40},
        },
        "processor_config": {**processor, **features, "num_image_tokens": 25},
        "chat_template": {"chat_template": templates.ONEVISION},
        "tokenizer_config": tokenizer_config(tokenizer),
    }
    prefixes = {"model.vision_tower.": "vision_tower.vision_model.", **LLAVA_PREFIXES}
    return Blueprint(tokenizer, files, prefixes)


BLUEPRINTS: tuple[Callable[[], Blueprint], ...] = (
    smolvlm,
    qwen2_vl,
    qwen2_5_vl,
    internvl,
    onevision,
)
