from nnapi_testgen.answers import (
    F32,
    FILTER_TYPES,
    NONE,
    RELU,
    RELU1,
    S8,
    S8_CHANNELS,
    S8_SYMM,
    S16,
    S16_CHANNELS,
    SAME,
    U8,
    U8_CHANNELS,
    VALID,
    Encoding,
    Samples,
    apply,
    example,
    omitted,
    tensor,
)

draw = Samples(29)

# The input's shape, the filter's, its channel axis, and the remaining inputs.
LAYERS = {
    "TRANSPOSE_CONV_2D": ([2, 3, 2, 3], [5, 3, 2, 3], 0, [[2, 5, 4, 5], SAME, 2, 2, RELU, False]),
    "CONV_2D": ([1, 4, 5, 3], [9, 3, 3, 3], 0, [SAME, 2, 1, RELU1]),
    "DEPTHWISE_CONV_2D": ([1, 4, 3, 5], [1, 3, 2, 10], 3, [VALID, 1, 1, 2, NONE]),
    "FULLY_CONNECTED": ([7, 19], [9, 19], 0, [RELU]),
}


def layer(name, type_, filter_type, with_bias=True):
    shape, filter_shape, axis, parameters = LAYERS[name]
    x, weights = draw.tensor(type_, shape), draw.filter(filter_type, filter_shape, axis)
    bias = draw.bias(x, weights, axis)
    return apply(name, x, weights, bias if with_bias else omitted(bias.type), *parameters)


# These need no call that allows extensions.
for types in (*FILTER_TYPES, (S16, S16)):
    example("transposed_without_bias", layer("TRANSPOSE_CONV_2D", *types, with_bias=False))
example("transposed", layer("TRANSPOSE_CONV_2D", U8, U8_CHANNELS))
for name in LAYERS:
    for filter_type in (S16, S16_CHANNELS, S8_CHANNELS, S8_SYMM):
        example(name, layer(name, S16, filter_type))

# Each product is nearly 2**30, so the sum needs more than 32 bits.
full_scale = Encoding(S16, 1 / 32768)
x, weights = tensor(full_scale, np.ones([1, 40])), tensor(full_scale, [[1] * 40, [-1] * 40])
y = apply("FULLY_CONNECTED", x, weights.as_constant(), draw.bias(x, weights), NONE)
example("wide_sum", y)

for type_ in (F32, S8):
    for name in ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"):
        example(f"{name}_without_bias", layer(name, type_, type_, with_bias=False), extended=True)
    x, weights = draw.tensor(type_, [1, 5, 6, 6]), draw.filter(type_, [9, 2, 2, 2])
    y = apply("CONV_2D", x, weights, draw.bias(x, weights), SAME, 1, 1, NONE, False, 2, 3)
    example("grouped_and_dilated", y, extended=True)
example("fully_connected", layer("FULLY_CONNECTED", S8, S8_CHANNELS), extended=True)
