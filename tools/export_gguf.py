"""Writes a SmolVLM checkpoint as the two GGUF files that llama-server needs.

They are in f32, with one tile an image, as at low detail. It needs no PyTorch.

    python -m tools.export_gguf CHECKPOINT_FOLDER OUT_FOLDER
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors

Json = dict[str, Any]
Tensors = dict[str, np.ndarray]


def read_json(path: Path) -> Json:
    return dict(json.loads(path.read_text("utf-8")))


def read_tensors(path: Path) -> Tensors:
    def widened(tensor: Json) -> np.ndarray:
        if tensor["dtype"] != "BF16":
            raise SystemExit(f"{path} has {tensor['dtype']} values, and only BF16 is read")
        bits = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16
        return bits.view(np.float32).reshape(tensor["shape"])

    return {name: widened(tensor) for name, tensor in safetensors.deserialize(path.read_bytes())}


def finish(writer: gguf.GGUFWriter) -> None:
    writer.add_file_type(gguf.LlamaFileType.ALL_F32)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_vocabulary(writer: gguf.GGUFWriter, folder: Path, size: int) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | added
    texts, control = {number: text for text, number in ids.items()}, set(added.values())
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([texts[number] for number in range(size)])
    writer.add_token_types([kinds.CONTROL if i in control else kinds.NORMAL for i in range(size)])
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(ids["<|im_start|>"])
    writer.add_eos_token_id(ids["<end_of_utterance>"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(read_json(folder / "chat_template.json")["chat_template"])


def write_decoder(folder: Path, config: Json, tensors: Tensors, path: Path) -> None:
    text = config["text_config"]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(text["num_hidden_layers"])
    writer.add_context_length(text["max_position_embeddings"])
    writer.add_embedding_length(text["hidden_size"])
    writer.add_feed_forward_length(text["intermediate_size"])
    writer.add_head_count(text["num_attention_heads"])
    writer.add_head_count_kv(text["num_key_value_heads"])
    writer.add_rope_freq_base(text["rope_theta"])
    writer.add_layer_norm_rms_eps(text["rms_norm_eps"])
    add_vocabulary(writer, folder, text["vocab_size"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, text["num_hidden_layers"])
    for name, tensor in tensors.items():
        if "text_model" not in name and name != "lm_head.weight":
            continue
        if "q_proj" in name or "k_proj" in name:
            # llama.cpp rotates neighbouring values, and transformers the two halves of a head.
            halves = tensor.reshape(-1, 2, text["head_dim"] // 2, tensor.shape[1])
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        own_name = name.replace(".text_model", "")
        writer.add_tensor(names.get_name(own_name, try_suffixes=(".weight",)), tensor)
    finish(writer)


def write_tower(config: Json, tensors: Tensors, path: Path) -> None:
    vision = config["vision_config"]
    depth = sum(name.endswith("layer_norm1.weight") for name in tensors)
    widening = tensors["model.vision_model.encoder.layers.0.mlp.fc1.weight"]
    writer = gguf.GGUFWriter(path, "clip")
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_projection_dim(config["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(config["scale_factor"])
    writer.add_vision_image_size(vision["image_size"])
    writer.add_vision_preproc_image_size(0)
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(len(widening))
    writer.add_vision_block_count(depth)
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(vision.get("layer_norm_eps", 1e-6))
    writer.add_vision_image_mean([0.5] * 3)
    writer.add_vision_image_std([0.5] * 3)
    writer.add_vision_use_gelu(True)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, depth)
    for name, tensor in tensors.items():
        if name.startswith(("model.vision_model", "model.connector")):
            writer.add_tensor(names.get_name(name, try_suffixes=(".weight", ".bias")), tensor)
    finish(writer)


def main() -> None:
    folder, out = map(Path, sys.argv[1:])
    out.mkdir(parents=True, exist_ok=True)
    config, tensors = read_json(folder / "config.json"), read_tensors(folder / "model.safetensors")
    write_decoder(folder, config, tensors, out / "model.gguf")
    write_tower(config, tensors, out / "mmproj.gguf")


if __name__ == "__main__":
    main()
