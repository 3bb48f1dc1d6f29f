"""CONVOLUTION, TRANSPOSED_CONVOLUTION and INTEGER_CONVOLUTION."""

from nnapi_testgen.answers import (
    F16,
    F32,
    I32,
    S8,
    S8_CHANNELS,
    U8,
    Samples,
    declare,
    example,
    omitted,
    refused,
    tensor,
)

EXPLICIT, SAME_UPPER, SAME_LOWER = range(3)
draw = Samples(100)


def convolve(x, w, strides, dilations, padding, groups):
    """Channels last, with `w` as [outputs, spatial..., inputs of a group]."""
    x = np.pad(x, [(0, 0), *padding, (0, 0)])
    reach = [(size - 1) * gap + 1 for size, gap in zip(w.shape[1:-1], dilations, strict=False)]
    sizes = [(n - r) // s + 1 for n, r, s in zip(x.shape[1:-1], reach, strides, strict=False)]
    y = np.zeros([len(x), *sizes, groups, len(w) // groups])
    for tap in np.ndindex(w.shape[1:-1]):
        box = [
            slice(t * d, t * d + (n - 1) * s + 1, s)
            for t, d, n, s in zip(tap, dilations, sizes, strides, strict=False)
        ]
        under = x[(slice(None), *box)].reshape(*y.shape[:-1], -1)
        y += np.einsum(
            "...gi,goi->...go", under, w[(slice(None), *tap)].reshape(groups, -1, w.shape[-1])
        )
    return y.reshape(*y.shape[:-2], -1)


def spread(x, w, strides, dilations, before, sizes, groups):
    """Each pixel adds itself to the output. `w` is [outputs of a group, spatial..., inputs]."""
    y = np.zeros([len(x), *sizes, groups, len(w)])
    for pixel in np.ndindex(x.shape[1:-1]):
        for tap in np.ndindex(w.shape[1:-1]):
            at = np.multiply(pixel, strides) + np.multiply(tap, dilations) - before
            if (at >= 0).all() and (at < sizes).all():
                y[(slice(None), *at)] += np.einsum(
                    "bgi,ogi->bgo",
                    x[(slice(None), *pixel)].reshape(len(x), groups, -1),
                    w[(slice(None), *tap)].reshape(len(w), groups, -1),
                )
    return y.reshape(*y.shape[:-2], -1)


def layer(
    name, shape, filter_shape, types=(F32, F32), first=False, axes=(0, -1), groups=1, **given
):
    """`shape` is channels last, and `filter_shape` in the order that the functions above take."""
    rank, transposed = len(shape) - 2, name.startswith("transposed")
    strides, dilations = given.get("strides", [1] * rank), given.get("dilations", [1] * rank)
    before, after = (np.array(given.get(end, [0] * rank)) for end in ("before", "after"))
    mode, inputs = given.get("mode", EXPLICIT), np.array(shape[1:-1])
    lists = [given.get(key, omitted(I32)) for key in ("strides", "dilations", "before", "after")]
    place = (lambda a: np.moveaxis(a, -1, 1)) if first else (lambda a: a)
    x = draw.tensor(types[0], place(np.empty(shape)).shape)
    stored_shape = np.moveaxis(np.empty(filter_shape), (0, -1), axes).shape
    w = draw.filter(types[1], stored_shape, axes[0] % len(shape))
    reals = np.moveaxis(x.real, 1, -1) if first else x.real, np.moveaxis(w.real, axes, (0, -1))
    reach = (np.array(filter_shape[1:-1]) - 1) * dilations + 1
    if transposed:
        full = (inputs - 1) * strides + reach + given.get("extra", 0)
        sizes = given.get("sizes", inputs * strides if mode else full - before - after)
        if mode:
            before = (np.maximum(full - sizes, 0) + (mode == SAME_LOWER)) // 2
        y = spread(*reals, strides, dilations, before, sizes, groups)
    else:
        if mode:
            total = np.maximum((-(-inputs // strides) - 1) * strides + reach - inputs, 0)
            before = (total + (mode == SAME_LOWER)) // 2
            after = total - before
        y = convolve(*reals, strides, dilations, list(zip(before, after, strict=False)), groups)
    bias = omitted(types[0]) if transposed and groups > 1 else draw.bias(x, w, axes[0])
    y = place(y if bias.omitted else y + bias.real)
    operands = [x, w, bias, first, *lists, mode, *axes, groups]
    if transposed:
        operands += [given.get(key, omitted(I32)) for key in ("extra", "sizes")]
    encoding = draw.tensor(types[0], [1], y.min(), y.max()).encoding
    operation = "TRANSPOSED_CONVOLUTION" if transposed else "CONVOLUTION"
    example(name, declare(operation, *operands, result=tensor(encoding, y)))


for types in ((F32, F32), (F16, F16), (U8, S8), (S8, S8_CHANNELS)):
    layer(
        "oihw",
        [2, 5, 6, 3],
        [7, 3, 2, 3],
        types,
        True,
        (0, 1),
        strides=[2, 1],
        before=[1, 0],
        after=[2, 1],
    )
    layer("depthwise_hwio", [1, 5, 4, 6], [6, 3, 3, 1], types, False, (-1, -2), 6, mode=SAME_UPPER)
    layer(
        "transposed_iohw",
        [1, 3, 4, 3],
        [5, 3, 3, 3],
        types,
        True,
        (1, 0),
        strides=[2, 2],
        before=[1, 1],
        after=[1, 1],
        extra=[1, 0],
    )
    layer(
        "volume",
        [2, 4, 3, 4, 4],
        [6, 2, 2, 3, 2],
        types,
        True,
        (0, 1),
        2,
        strides=[2, 1, 1],
        dilations=[1, 2, 1],
        mode=SAME_LOWER,
    )
layer(
    "line",
    [2, 11, 4],
    [6, 3, 2],
    first=True,
    axes=(0, 1),
    groups=2,
    dilations=[2],
    mode=SAME_LOWER,
    strides=[2],
)
layer("ihwo", [1, 4, 4, 2], [3, 2, 2, 2], axes=(-1, 0), mode=SAME_LOWER)
layer("four_axes", [1, 2, 3, 2, 3, 2], [2, 2, 2, 1, 2, 2])
layer(
    "transposed_line", [1, 5, 4], [3, 4, 4], first=True, axes=(1, 0), strides=[2], mode=SAME_UPPER
)
layer(
    "transposed_groups",
    [1, 3, 2, 6],
    [2, 2, 3, 6],
    groups=3,
    strides=[2, 3],
    dilations=[2, 1],
    before=[3, 0],
    after=[0, 1],
)
layer(
    "transposed_longer",
    [1, 3, 3, 2],
    [2, 3, 3, 2],
    axes=(-2, -1),
    strides=[3, 2],
    sizes=[10, 8],
    mode=SAME_LOWER,
)
layer(
    "transposed_volume",
    [1, 2, 3, 2, 3],
    [4, 3, 2, 2, 3],
    strides=[2, 1, 2],
    sizes=[4, 3, 4],
    mode=SAME_UPPER,
)

PLAIN = [False, *[omitted(I32)] * 2, [1, 0], [0, 1], EXPLICIT, 0, -1, 1]
for input_type, filter_type, zeros in (
    ("TENSOR_UINT8", "TENSOR_INT8", [3]),
    ("TENSOR_INT8", "TENSOR_UINT8", [7, 0, 120]),
):
    x = tensor(input_type, draw.random.integers(0, 128, [1, 4, 3, 5]))
    w = tensor(filter_type, draw.random.integers(0, 128, [3, 2, 2, 5])).as_constant()
    y = convolve(
        x.real - 100, w.real - np.reshape(zeros, [-1, 1, 1, 1]), [1, 1], [1, 1], [(1, 0), (0, 1)], 1
    )
    zero_points = tensor(input_type, [100]), tensor(filter_type, zeros).as_constant()
    example(
        "integer", declare("INTEGER_CONVOLUTION", x, w, *zero_points, *PLAIN, result=tensor(I32, y))
    )

x, like = draw.tensor(F32, [1, 3, 3, 4]), tensor(F32, np.zeros([1, 3, 3, 2]))
refused(
    "wrong_depth",
    "CONVOLUTION",
    x,
    draw.filter(F32, [2, 2, 2, 3]),
    omitted(F32),
    *PLAIN,
    result=like,
)
refused(
    "filter_too_large",
    "CONVOLUTION",
    x,
    draw.filter(F32, [2, 5, 2, 4]),
    omitted(F32),
    *PLAIN,
    result=like,
)
