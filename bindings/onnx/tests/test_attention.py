"""Attention, and the other layers that ONNX Runtime's tools fuse in transformers."""

import numpy as np
import pytest
from nnapi_command import noise
from onnx_builder import check, integers, ints


def int32(*numbers):
    return np.array(numbers, np.int32)


QUERY, KEY, VALUE = noise(2, 3, 64), noise(2, 3, 32), -noise(2, 3, 32)[::-1].copy()
PAST = {"pk": noise(2, 2, 4, 16), "pv": noise(2, 2, 4, 16) ** 2}
ANGLES = {"cos": np.cos(noise(9, 8)), "sin": np.sin(noise(9, 8))}


@pytest.mark.parametrize("attributes", ["is_causal=1", "softcap=2.0, scale=0.5"])
@pytest.mark.parametrize("mask", [noise(3, 7), noise(2, 1, 3, 7) > -1], ids=["real", "truth"])
def test_standard_attention(nnapi, attributes, mask):
    text = f"y0, y1, y2 = Attention<q_num_heads=4, kv_num_heads=2, {attributes}>"
    text += "(q, k, v, mask, pk, pv)"
    check(nnapi, text, {"q": QUERY, "k": KEY, "v": VALUE, "mask": mask} | PAST, version=23)


@pytest.mark.parametrize("interleaved", [0, 1])
def test_rotary_embedding(nnapi, interleaved):
    text = f"""y0 = RotaryEmbedding<num_heads=2, rotary_embedding_dim=16, interleaved={interleaved}>
            (x, cos, sin, places)
        y1 = com.microsoft.RotaryEmbedding<interleaved={interleaved}>(x, places, cos, sin)
        y2 = com.microsoft.RotaryEmbedding<interleaved={interleaved}>(x, start, cos, sin)"""
    inputs = {"x": QUERY, "places": integers(np.int64, 2, 3, below=9), "start": ints(4)}
    check(nnapi, text, inputs, ANGLES, version=23)


@pytest.mark.parametrize("attributes", ["do_rotary=1", "local_window_size=2", "softcap=3.0"])
@pytest.mark.parametrize(
    ("batches", "tokens", "past", "lengths"),
    [(2, 3, 0, [3, 3]), (2, 1, 4, [5, 3]), (1, 3, 4, [7])],
    ids=["prompt", "step", "further_prompt"],
)
def test_grouped_attention(nnapi, attributes, batches, tokens, past, lengths):
    text = f"""y0, keys, values = com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2,
            {attributes}>(q, k, v, pk, pv, last, total, cos, sin)
        y1 = Slice(keys, start, filled, axis)
        y2 = Slice(values, start, filled, axis)"""
    inputs = {
        name: x[:batches, :tokens] for name, x in zip("qkv", (QUERY, KEY, VALUE), strict=True)
    }
    inputs |= {name: x[:batches, :, :past] for name, x in PAST.items()}
    inputs |= {"last": int32(*lengths) - 1, "total": np.int32(past + tokens)}
    check(
        nnapi,
        text,
        inputs,
        ANGLES | {"start": ints(0), "filled": ints(min(lengths)), "axis": ints(2)},
    )


MASKS = {
    "ends": int32(3, 2),
    "ends_and_starts": int32(3, 2, 1, 0),
    "keys": int32(1, 0, 1, 1, 1, 0).reshape(2, 3),
    "pairs": np.int32(noise(2, 3, 3) > -1) | np.eye(3, dtype=np.int32),
}


@pytest.mark.parametrize("mask", MASKS)
def test_self_attention_with_its_projection(nnapi, mask):
    text = """y0 = com.microsoft.Attention<num_heads=2>(x, w, b, mask)
        y1 = com.microsoft.Attention<num_heads=2, qkv_hidden_sizes=[4, 4, 16]>
            (x, w, b, mask, , bias)"""
    constants = {"w": noise(32, 24) / 6, "b": noise(24), "bias": noise(1, 2, 3, 3)}
    check(nnapi, text, {"x": KEY, "mask": MASKS[mask]}, constants)


def test_causal_self_attention_with_a_past(nnapi):
    text = """y0, y1 = com.microsoft.Attention<num_heads=2, unidirectional=1>(x, w, b, , past)
        q, scale, zero = DynamicQuantizeLinear(x)
        y2 = com.microsoft.QAttention<num_heads=2>(q, bytes, b, scale, step, ends, zero, middle)"""
    constants = {"w": noise(32, 24) / 6, "b": noise(24), "bytes": integers(np.uint8, 32, 24)}
    constants |= {"step": np.float32(0.002), "middle": np.uint8(128), "ends": MASKS["ends"]}
    check(nnapi, text, {"x": KEY, "past": noise(2, 2, 2, 5, 4)}, constants)


def test_multi_head_attention(nnapi):
    text = """y0 = com.microsoft.MultiHeadAttention<num_heads=2>(k, k, v, b, mask)
        y1, y2, y3 = com.microsoft.MultiHeadAttention<num_heads=2, unidirectional=1>
            (k, k, v, , , , pk, pv)
        y4 = com.microsoft.MultiHeadAttention<num_heads=2>(k, pk, pv, b)"""
    check(nnapi, text, {"k": KEY, "v": VALUE, "mask": MASKS["keys"]} | PAST, {"b": noise(96)})


def test_fused_embeddings_and_normalizations(nnapi):
    text = """y0, y1 = com.microsoft.EmbedLayerNormalization
            (ids, segments, words, places, kinds, g, b, mask)
        y2, , , y3 = com.microsoft.SkipLayerNormalization(y0, x, g, b, b)
        y4, , , y5 = com.microsoft.SkipSimplifiedLayerNormalization<epsilon=0.1>(y0, x, g)
        y6 = SimplifiedLayerNormalization(x, g)
        y7 = com.microsoft.BiasGelu(x, b)
        y8 = com.microsoft.FastGelu(x, b)"""
    inputs = {"ids": integers(np.int32, 2, 3, below=9), "segments": MASKS["keys"], "x": KEY}
    inputs["mask"] = int32(1, 1, 1, 1, 1, 0).reshape(2, 3)
    constants = {"words": noise(9, 32), "places": noise(5, 32), "kinds": noise(2, 32)}
    check(nnapi, text, inputs, constants | {"g": noise(32), "b": noise(32)[::-1]})
