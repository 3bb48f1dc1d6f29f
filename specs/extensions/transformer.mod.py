"""LAYER_NORMALIZATION, RMS_NORMALIZATION and ATTENTION."""

from nnapi_testgen.answers import (
    BOOL8,
    F32,
    FLOATS,
    Samples,
    declare,
    example,
    omitted,
    refused,
    tensor,
)

NOT_CAUSAL, FROM_START, FROM_END = range(3)
draw = Samples(118)


def number(value):
    return tensor("FLOAT32", value).as_constant()


def normalize(name, operation, type_, shape, axes, gamma_shape=None, beta_shape=None):
    x, epsilon = draw.tensor(type_, shape, -1, 3), 0.25
    gamma, beta = (
        draw.tensor(type_, each) if each else omitted(type_) for each in (gamma_shape, beta_shape)
    )
    y = x.real - x.real.mean(tuple(axes), keepdims=True) * (operation == "LAYER_NORMALIZATION")
    y = y / np.sqrt((y * y).mean(tuple(axes), keepdims=True) + epsilon)
    y = y * (gamma.real if gamma_shape else 1) + (beta.real if beta_shape else 0)
    result = tensor(type_, y)
    example(
        f"{operation}_{name}",
        declare(operation, x, gamma, beta, axes, number(epsilon), result=result),
    )


for operation in ("LAYER_NORMALIZATION", "RMS_NORMALIZATION"):
    for type_ in FLOATS:
        normalize("rows", operation, type_, [2, 3, 37], [-1], [37], [1, 37])
        normalize("planes", operation, type_, [2, 3, 4, 5], [2, 3], [3, 1, 1], [3, 1, 1])
    normalize("plain", operation, F32, [3, 4, 5], [1, 2], None, [1])
    normalize("apart", operation, F32, [3, 4, 5], [2, 0], [3, 1, 5])
    normalize("channels", operation, F32, [2, 6, 3, 2], [1], [6, 1, 1], [6, 1, 1])


def attend(name, type_, queries, keys, mask=None, causality=NOT_CAUSAL, scale=0.0, key_heads=4):
    q = draw.tensor(type_, [2, 4, queries, 7])
    k, v = (draw.tensor(type_, [2, key_heads, keys, depth]) for depth in (7, 5))
    every_k, every_v = (np.repeat(each.real, 4 // key_heads, 1) for each in (k, v))
    weights = np.exp(q.real @ every_k.swapaxes(2, 3) * (scale or 7**-0.5))
    if mask:
        weights *= mask.real if mask.type == BOOL8 else np.exp(mask.real)
    if causality:
        weights = np.tril(weights, keys - queries if causality == FROM_END else 0)
    y = weights @ every_v / np.maximum(weights.sum(-1, keepdims=True), 1e-300)
    operands = q, k, v, mask or omitted(BOOL8), number(scale), causality
    example(f"attention_{name}", declare("ATTENTION", *operands, result=tensor(type_, y)))


for type_ in FLOATS:
    attend("plain", type_, 3, 6)
    attend("added_mask", type_, 5, 9, draw.tensor(type_, [2, 1, 1, 9]), scale=0.25, key_heads=2)
attend("chosen_keys", F32, 6, 3, draw.tensor(BOOL8, [6, 3]), key_heads=1)
attend("from_start", F32, 4, 6, draw.tensor(F32, [4, 4, 1]), FROM_START)
attend("from_end", F32, 3, 7, None, FROM_END)
attend("before_any_key", F32, 5, 3, None, FROM_END)

q, k = draw.tensor(F32, [1, 3, 2, 2]), draw.tensor(F32, [1, 2, 2, 2])
refused("uneven_heads", "ATTENTION", q, k, k, omitted(F32), 1.0, NOT_CAUSAL, result=q)
refused("wide_gamma", "LAYER_NORMALIZATION", q, k, omitted(F32), [3], 0.1, result=q)
