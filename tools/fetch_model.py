#!/usr/bin/env python3
"""Fetches a model's weights from its publisher on Hugging Face, and writes them as halves for ggml.

It takes a SmolLM2 model, for llama.cpp, or a Whisper model, for whisper.cpp. Those projects have
converters for any model, but they need PyTorch. This needs the packages gguf and huggingface_hub.
"""

import argparse
import json
import re
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_weights(folder: Path) -> Iterator[tuple[str, Floats]]:
    file = np.memmap(folder / "model.safetensors", np.uint8, "r")
    start = 8 + int(file[:8].view("<u8")[0])
    entries = json.loads(file[8:start].tobytes())
    entries.pop("__metadata__", None)
    for name, entry in entries.items():
        first, end = entry["data_offsets"]
        data = file[start + first : start + end]
        if entry["dtype"] == "BF16":
            values = (data.view("<u2").astype(np.uint32) << 16).view(np.float32)
        else:
            values = data.view({"F32": "<f4", "F16": "<f2"}[entry["dtype"]]).astype(np.float32)
        yield name, values.reshape(entry["shape"])


# ---- SmolLM2


def add_vocabulary(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    numbers = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(numbers, key=numbers.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    kinds = gguf.TokenType
    writer.add_token_types([kinds.CONTROL if each in special else kinds.NORMAL for each in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def write_smollm(folder: Path, config: dict[str, Any], output: Path) -> None:
    heads = config["num_attention_heads"]
    head_size = config["hidden_size"] // heads
    writer = gguf.GGUFWriter(output, "llama")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    add_vocabulary(writer, folder)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, values in read_weights(folder):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # The publisher pairs the two halves of a head, and llama.cpp pairs neighbours.
            halves = values.reshape(-1, 2, head_size // 2, values.shape[1])
            values = halves.transpose(0, 2, 1, 3).reshape(values.shape)
        own_name = names.get_name(name, try_suffixes=[".weight"]) or name
        writer.add_tensor(own_name, values.astype(np.float16) if values.ndim > 1 else values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


# ---- Whisper

WHISPER_SIZES = """
    vocab_size max_source_positions d_model encoder_attention_heads encoder_layers
    max_target_positions d_model decoder_attention_heads decoder_layers num_mel_bins
"""

# Each applies in turn to the publisher's name.
WHISPER_NAMES = {
    r"^model\.": "",
    r"\.layers\.": ".blocks.",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    "final_layer_norm": "mlp_ln",
    r"^encoder\.layer_norm": "encoder.ln_post",
    "layer_norm": "ln",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    r"embed_positions\.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
}


def words(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}i", *numbers)


def token_bytes(token: str) -> bytes:
    """GPT-2's vocabulary spells each byte that is not printable as a letter from U+0100 on."""
    unprintable = [*range(33), *range(127, 161), 173]
    return bytes(code if code < 256 else unprintable[code - 256] for code in map(ord, token))


def whisper_parts(folder: Path, config: dict[str, Any]) -> Iterator[bytes]:
    has_halves = 1
    yield b"lmgg" + words(*(config[name] for name in WHISPER_SIZES.split()), has_halves)
    filters = np.array(read_json(folder / "preprocessor_config.json")["mel_filters"], "<f4")
    yield words(*filters.shape) + filters.tobytes()
    numbers = read_json(folder / "vocab.json")
    yield words(len(numbers))
    for token in map(token_bytes, sorted(numbers, key=numbers.get)):
        yield words(len(token)) + token
    for name, values in read_weights(folder):
        for pattern, replacement in WHISPER_NAMES.items():
            name = re.sub(pattern, replacement, name)
        is_halved = values.ndim > 1 and "positional" not in name
        shape = (*values.shape, 1) if re.search(r"conv.\.bias", name) else values.shape
        yield words(len(shape), len(name), is_halved, *reversed(shape)) + name.encode()
        yield values.astype("<f2" if is_halved else "<f4").tobytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="such as HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    is_whisper = arguments.model.startswith("openai/whisper-")
    if not is_whisper and not arguments.model.startswith("HuggingFaceTB/SmolLM2-"):
        sys.exit(f"{arguments.model} is neither openai/whisper-* nor HuggingFaceTB/SmolLM2-*")
    wanted = ["*.json", "model.safetensors"]
    folder = Path(snapshot_download(arguments.model, allow_patterns=wanted))
    config = read_json(folder / "config.json")
    partial = arguments.output.with_suffix(".partial")
    if is_whisper:
        partial.write_bytes(b"".join(whisper_parts(folder, config)))
    else:
        write_smollm(folder, config, partial)
    partial.rename(arguments.output)


if __name__ == "__main__":
    main()
