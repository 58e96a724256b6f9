"""Writes random weights in the shape of Llama 3 8B, as halves, for llama-bench. It needs gguf."""

import argparse

import gguf
import numpy as np

WIDTH, HIDDEN, HEADS, KEY_HEADS = 4096, 14336, 32, 8
KEY_WIDTH = WIDTH // HEADS * KEY_HEADS

# The rows and columns of each matrix of a layer.
MATRICES = {
    "attn_q": (WIDTH, WIDTH),
    "attn_k": (KEY_WIDTH, WIDTH),
    "attn_v": (KEY_WIDTH, WIDTH),
    "attn_output": (WIDTH, WIDTH),
    "ffn_gate": (HIDDEN, WIDTH),
    "ffn_up": (HIDDEN, WIDTH),
    "ffn_down": (WIDTH, HIDDEN),
}


def write(path: str, layers: int, tokens: int) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(layers)
    writer.add_context_length(8192)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(HIDDEN)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KEY_HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("no_vocab")
    writer.add_vocab_size(tokens)

    shapes = {"token_embd": (tokens, WIDTH), "output": (tokens, WIDTH)}
    norms = ["output_norm"]
    for layer in range(layers):
        shapes |= {f"blk.{layer}.{name}": shape for name, shape in MATRICES.items()}
        norms += [f"blk.{layer}.attn_norm", f"blk.{layer}.ffn_norm"]
    normal = np.random.default_rng(1).standard_normal(max(tokens, HIDDEN) * WIDTH, np.float32)
    values = (normal * 0.02).astype(np.float16)
    for name, (rows, columns) in shapes.items():
        writer.add_tensor(f"{name}.weight", values[: rows * columns].reshape(rows, columns))
    for name in norms:
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output")
    parser.add_argument("--layers", type=int, default=32)
    parser.add_argument("--tokens", type=int, default=128256, help="in the vocabulary")
    arguments = parser.parse_args()
    write(arguments.output, arguments.layers, arguments.tokens)
