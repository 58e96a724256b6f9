"""Writes a model of random weights for llama-bench. It needs the package gguf."""

import argparse
import functools
from typing import NamedTuple

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Type
from numpy.typing import NDArray


class Shape(NamedTuple):
    layers: int
    tokens: int
    width: int
    hidden: int
    heads: int
    key_heads: int
    has_own_output: bool  # otherwise the embeddings serve


SHAPES = {
    "llama-3-8b": Shape(32, 128256, 4096, 14336, 32, 8, True),
    "smollm2-135m": Shape(30, 49152, 576, 1536, 9, 3, False),
}

# A block is random bytes but for these halves, which give weights of about 0.02 around 0.
SCALES = {
    Type.Q4_0: {0: 4e-3},
    Type.Q5_0: {0: 2e-3},
    Type.Q8_0: {0: 3e-4},
    Type.Q4_K: {0: 8e-5, 1: 6e-4},
    Type.Q6_K: {104: 1.5e-5},
}


def type_of(mix: str, name: str, columns: int, shape: Shape) -> Type:
    """As llama-quantize chooses."""
    if mix == "F16":
        return Type.F16
    matters = name == ("output" if shape.has_own_output else "token_embd")
    if mix == "Q4_K_M" and name.endswith(("attn_v", "ffn_down")):
        layer, eighth = int(name.split(".")[1]), shape.layers // 8
        matters = not eighth <= layer < 7 * shape.layers // 8 or (layer - eighth) % 3 == 2
    if matters:
        return Type.Q8_0 if columns % 256 else Type.Q6_K
    return Type.Q4_0 if mix == "Q4_0" else Type.Q5_0 if columns % 256 else Type.Q4_K


@functools.cache
def random_matrix(kind: Type, rows: int, columns: int) -> NDArray[np.uint8]:
    length, size = gguf.GGML_QUANT_SIZES[kind]
    count = 1000003  # of different blocks, which then repeat
    generator = np.random.default_rng(1)
    if kind == Type.F16:
        blocks = (generator.standard_normal(count) * 0.02).astype(np.float16).view(np.uint8)
    else:
        blocks = generator.integers(256, size=(count, size), dtype=np.uint8)
        signs = generator.choice([-1, 1], count)
        for place, scale in SCALES[kind].items():
            blocks.view(np.float16)[:, place] = scale * signs
    return np.resize(blocks, (rows, columns // length * size))


def matrices_of(shape: Shape) -> dict[str, tuple[int, int]]:
    """The rows and columns of each."""
    width, key_width = shape.width, shape.width // shape.heads * shape.key_heads
    in_layer = {
        "attn_q": (width, width),
        "attn_k": (key_width, width),
        "attn_v": (key_width, width),
        "attn_output": (width, width),
        "ffn_gate": (shape.hidden, width),
        "ffn_up": (shape.hidden, width),
        "ffn_down": (width, shape.hidden),
    }
    matrices = {"token_embd": (shape.tokens, width)}
    if shape.has_own_output:
        matrices["output"] = (shape.tokens, width)
    for layer in range(shape.layers):
        matrices |= {f"blk.{layer}.{name}": sizes for name, sizes in in_layer.items()}
    return matrices


def write(path: str, shape: Shape, mix: str) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(shape.layers)
    writer.add_context_length(8192)
    writer.add_embedding_length(shape.width)
    writer.add_feed_forward_length(shape.hidden)
    writer.add_head_count(shape.heads)
    writer.add_head_count_kv(shape.key_heads)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("no_vocab")
    writer.add_vocab_size(shape.tokens)
    for name, (rows, columns) in matrices_of(shape).items():
        kind = type_of(mix, name, columns, shape)
        writer.add_tensor(f"{name}.weight", random_matrix(kind, rows, columns), raw_dtype=kind)
    norms = [f"blk.{layer}.{part}" for layer in range(shape.layers) for part in ("attn", "ffn")]
    for name in "output", *norms:
        writer.add_tensor(f"{name}_norm.weight", np.ones(shape.width, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("mix", choices=["F16", "Q4_0", "Q4_K_M"])
    parser.add_argument("output")
    parser.add_argument("--layers", type=int, help="in place of the shape's")
    parser.add_argument("--tokens", type=int, help="in the vocabulary, likewise")
    arguments = parser.parse_args()
    usual = SHAPES[arguments.shape]
    chosen = usual._replace(
        layers=arguments.layers or usual.layers, tokens=arguments.tokens or usual.tokens
    )
    write(arguments.output, chosen, arguments.mix)
