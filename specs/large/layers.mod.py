# Outputs, inputs or weights past 64 KB, with sides and depths that no tile divides.
from nnapi_testgen.answers import (
    F16,
    F32,
    I32,
    NONE,
    RELU,
    RELU6,
    S8,
    S8_CHANNELS,
    SAME,
    TANH,
    U8,
    U16,
    VALID,
    Encoding,
    Samples,
    apply,
    apply_all,
    example,
    omitted,
    tensor,
)

draw = Samples(43)
TYPES = [(F32, F32), (U8, U8), (S8, S8_CHANNELS)]


def large(name, *outputs):
    example(name, *outputs).DisableLifeTimeVariation()


def on_a_grid(shape, steps):
    """Sums of products of these are exact in FP32, whatever their order and length."""
    return tensor(F32, draw.random.integers(-4, 5, shape) / steps)


def layer(form, name, type_, filter_type, shape, filter_shape, parameters):
    axis = 3 if name == "DEPTHWISE_CONV_2D" else 0
    x, weights = draw.tensor(type_, shape, -1, 1), draw.filter(filter_type, filter_shape, axis)
    if type_ == F32 and math.prod(filter_shape) // filter_shape[axis] > 200:
        x, weights = on_a_grid(shape, 4), on_a_grid(filter_shape, 64).as_constant()
    large(f"{name}_{form}", apply(name, x, weights, draw.bias(x, weights, axis), *parameters))


# The operation, the input's shape, the filter's, and the remaining inputs.
LAYERS = {
    "image": ("CONV_2D", [1, 131, 127, 3], [17, 3, 3, 3], [SAME, 2, 2, RELU6]),
    "deep": ("CONV_2D", [1, 7, 5, 131], [67, 3, 3, 131], [SAME, 1, 1, NONE]),
    "planes": ("DEPTHWISE_CONV_2D", [1, 43, 41, 39], [1, 3, 3, 39], [SAME, 1, 1, 1, NONE]),
    "doubling": (
        "TRANSPOSE_CONV_2D",
        [1, 47, 41, 5],
        [9, 3, 3, 5],
        [1, 0, 0, 1, 2, 2, NONE, False],
    ),
}
for form, (name, *rest) in LAYERS.items():
    for types in TYPES:
        layer(form, name, *types, *rest)
for type_ in (F32, U8):
    layer("wide", "FULLY_CONNECTED", type_, type_, [3, 263], [257, 263], [NONE])
layer("many_rows", "FULLY_CONNECTED", S8, S8, [4099, 5], [17, 5], [RELU])
layer("long_rows", "FULLY_CONNECTED", U8, U8, [2, 65539], [2, 65539], [NONE])
layer("pointwise", "CONV_2D", F16, F16, [3, 31, 29, 7], [13, 1, 1, 7], [VALID, 1, 1, NONE])
layer("nchw", "CONV_2D", S8, S8, [2, 3, 61, 59], [11, 3, 2, 3], [SAME, 1, 1, NONE, True, 2, 3])
layer("one_long_line", "CONV_2D", U8, U8, [1, 1, 65543, 1], [1, 1, 5, 1], [SAME, 1, 1, NONE])
layer(
    "groups", "GROUPED_CONV_2D", U8, U8, [1, 67, 67, 6], [15, 3, 3, 2], [SAME, 1, 1, 3, NONE, False]
)

# Each sum is near 2**27: beyond 16 bits by far, and beyond what FP32 holds exactly.
bytes_ = Encoding(U8, 1 / 255)
x, weights = draw.tensor(bytes_, [5, 4099], 0.5, 1), draw.tensor(bytes_, [7, 4099], 0.5, 1)
y = apply("FULLY_CONNECTED", x, weights.as_constant(), draw.bias(x, weights), NONE)
large("fully_connected_without_cancelling", y)

large(
    "batch_matmul",
    apply("BATCH_MATMUL", on_a_grid([3, 79, 37], 4), on_a_grid([3, 37, 73], 8), False, False),
)

for type_ in (F32, U8):
    x = draw.tensor(type_, [1, 61, 59, 19])
    large("max_pool", apply("MAX_POOL_2D", x, SAME, 1, 1, 3, 3, NONE))
    large("average_pool", apply("AVERAGE_POOL_2D", x, SAME, 1, 1, 3, 3, NONE))
    # Positions that are exact in FP32.
    large(
        "resize_bilinear",
        apply("RESIZE_BILINEAR", draw.tensor(type_, [1, 37, 31, 15]), 62, 74, False),
    )
large(
    "global_average_pool",
    apply("AVERAGE_POOL_2D", draw.tensor(S8, [1, 263, 257, 1], 1, 2), VALID, 1, 1, 257, 263, NONE),
)
large(
    "resize_nearest",
    apply("RESIZE_NEAREST_NEIGHBOR", draw.tensor(S8, [1, 37, 31, 15]), 62, 74, False),
)
large("l2_pool", apply("L2_POOL_2D", draw.tensor(F32, [1, 31, 29, 19]), SAME, 1, 1, 3, 3, NONE))

x, boxes = draw.tensor(U8, [1, 61, 59, 19]), [[0, 0, 47, 47], [40, 44, 55, 59]]
regions = x, tensor(Encoding(U16, 0.125), boxes), tensor(I32, [0, 0]), 4, 4, 1.0, 1.0
large("roi_align", apply("ROI_ALIGN", *regions, 2, 2, False))
large("roi_pooling", apply("ROI_POOLING", *regions, False))

# Recurrent layers with many batches, so that their sums stay short.
BATCHES, INPUTS, UNITS = 971, 3, 17
x, steps = on_a_grid([BATCHES, INPUTS], 4), on_a_grid([2, BATCHES, INPUTS], 4)
state, nothing = on_a_grid([BATCHES, UNITS], 4), omitted(F32)
cell = [on_a_grid(each, 16).as_constant() for each in ([UNITS, INPUTS], [UNITS, UNITS], [UNITS])]
large("rnn", *apply_all("RNN", x, *cell, state, RELU))
large("rnn_steps", *apply_all("UNIDIRECTIONAL_SEQUENCE_RNN", steps, *cell, state, RELU, 1, count=1))
gates = [[on_a_grid(each.shape, 16).as_constant() for _ in range(4)] for each in cell]
lstm = (
    *gates[0],
    *gates[1],
    *[nothing] * 3,
    *gates[2],
    nothing,
    nothing,
    state,
    state.as_constant(False),
)
scratch, *results = apply_all("LSTM", x, *lstm, TANH, 0.0, 0.0)
scratch.ignored = True
large("lstm", scratch, *results)
parameters = TANH, 0.0, 0.0, True, *[nothing] * 4
large("lstm_steps", *apply_all("UNIDIRECTIONAL_SEQUENCE_LSTM", steps, *lstm, *parameters, count=1))
