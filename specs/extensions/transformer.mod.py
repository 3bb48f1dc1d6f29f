"""LAYER_NORMALIZATION, RMS_NORMALIZATION, ATTENTION and ROTARY_EMBEDDING."""

from nnapi_testgen.answers import (
    BOOL8,
    F32,
    FLOATS,
    I32,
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


def attend_to_cache(
    name, type_, queries, lengths, causality, offsets=None, sinks=False, window=0, cap=0.0
):
    q, k, v = (draw.tensor(type_, [2, *each, 16]) for each in ([4, queries], [2, 70], [2, 70]))
    sink = draw.tensor(type_, [4]) if sinks else omitted(type_)
    scores = q.real @ np.repeat(k.real, 2, 1).swapaxes(2, 3) / 4
    weights = np.exp(cap * np.tanh(scores / cap) if cap else scores)
    ends, keys = np.reshape(lengths, [2, 1, 1, 1]), np.arange(70)
    first = (
        np.reshape(offsets, ends.shape) if offsets else (ends - queries) * (causality == FROM_END)
    )
    behind = first + np.arange(queries)[:, None] - keys
    weights *= (
        (keys < ends) & ((behind >= 0) | (not causality)) & ((behind < window) | (not window))
    )
    total = weights.sum(-1, keepdims=True) + (np.exp(sink.real)[:, None, None] if sinks else 1e-300)
    y = tensor(type_, weights @ np.repeat(v.real, 2, 1) / total)
    cache = tensor(I32, lengths), tensor(I32, offsets) if offsets else omitted(I32)
    operands = q, k, v, omitted(BOOL8), number(0.0), causality, *cache, sink, window, number(cap)
    example(f"attention_{name}", declare("ATTENTION", *operands, result=y))


for type_ in FLOATS:
    attend_to_cache("one_token", type_, 1, [70, 3], FROM_END, sinks=True)
attend_to_cache("prompt", F32, 9, [30, 0], FROM_END, window=4, cap=0.5)
attend_to_cache("padded_prompt", F32, 9, [5, 66], FROM_START, [0, 57], sinks=True)
attend_to_cache("all_of_a_cache", F32, 2, [65, 9], NOT_CAUSAL, [3, 1], window=2, cap=2.0)


def rotate(name, type_, shape, angle_shape, interleaved):
    x, cosines, sines = (draw.tensor(type_, each) for each in (shape, angle_shape, angle_shape))
    pairs, y = angle_shape[-1], np.array(x.real)
    parts = (
        (np.s_[..., : 2 * pairs : 2], np.s_[..., 1 : 2 * pairs : 2])
        if interleaved
        else (np.s_[..., :pairs], np.s_[..., pairs : 2 * pairs])
    )
    turned = (y[parts[0]] + 1j * y[parts[1]]) * (cosines.real + 1j * sines.real)
    y[parts[0]], y[parts[1]] = turned.real, turned.imag
    example(
        f"rotary_{name}",
        declare("ROTARY_EMBEDDING", x, cosines, sines, interleaved, result=tensor(type_, y)),
    )


for type_ in FLOATS:
    rotate("halves", type_, [2, 3, 2, 38], [2, 1, 2, 19], False)
    rotate("neighbours", type_, [3, 2, 22], [3, 1, 11], True)
rotate("part", F32, [2, 3, 9], [3], False)
rotate("neighbours_in_part", F32, [7], [2], True)

q, k = draw.tensor(F32, [1, 3, 2, 2]), draw.tensor(F32, [1, 2, 2, 2])
refused("uneven_heads", "ATTENTION", q, k, k, omitted(F32), 1.0, NOT_CAUSAL, result=q)
refused("wide_gamma", "LAYER_NORMALIZATION", q, k, omitted(F32), [3], 0.1, result=q)
refused("too_many_pairs", "ROTARY_EMBEDDING", q, q, q, False, result=q)
refused(
    "length_beyond_cache",
    "ATTENTION",
    k,
    k,
    k,
    omitted(F32),
    1.0,
    FROM_END,
    tensor(I32, [3]),
    result=k,
)
