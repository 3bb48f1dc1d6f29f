# Each call has the right types and ranks, and one shape or value that NNAPI forbids.
from nnapi_testgen.answers import F32, NONE, SAME, VALID, Instead, Samples, spoiled

draw = Samples(48)


def shaped(*shape):
    return draw.tensor(F32, shape)


def constant(*shape):
    return shaped(*shape).as_constant()


x, bias = shaped(1, 4, 4, 4), constant(4)
# The filter, and the inputs before and after the activation.
LAYERS = {
    "CONV_2D": (constant(4, 2, 2, 4), [], []),
    "DEPTHWISE_CONV_2D": (constant(1, 2, 2, 4), [1], []),
    "GROUPED_CONV_2D": (constant(4, 2, 2, 2), [2], [False]),
    "TRANSPOSE_CONV_2D": (constant(4, 2, 2, 4), [], [False]),
}
for name, (weights, own, after) in LAYERS.items():
    rest = *own, NONE, *after
    spoiled(
        f"{name}_short_bias",
        name,
        x,
        weights,
        Instead(constant(3), of=bias),
        0,
        0,
        0,
        0,
        1,
        1,
        *rest,
    )
    spoiled(f"{name}_zero_stride", name, x, weights, bias, 0, 0, 0, 0, 1, Instead(0, of=1), *rest)
    spoiled(
        f"{name}_unknown_activation",
        name,
        x,
        weights,
        bias,
        0,
        0,
        0,
        0,
        1,
        1,
        *own,
        Instead(4, of=NONE),
        *after,
    )
    deeper = Instead(shaped(1, 4, 4, 5), of=x)
    spoiled(f"{name}_input_of_another_depth", name, deeper, weights, bias, 0, 0, 0, 0, 1, 1, *rest)

weights = LAYERS["CONV_2D"][0]
spoiled("zero_dilation", "CONV_2D", x, weights, bias, SAME, 1, 1, NONE, False, Instead(0, of=1), 1)
weights = LAYERS["DEPTHWISE_CONV_2D"][0]
spoiled(
    "wrong_multiplier", "DEPTHWISE_CONV_2D", x, weights, bias, SAME, 1, 1, Instead(2, of=1), NONE
)
two = Instead(constant(2, 2, 2, 4), of=weights)
spoiled("two_depthwise_filters", "DEPTHWISE_CONV_2D", x, two, bias, SAME, 1, 1, 1, NONE)
weights = LAYERS["GROUPED_CONV_2D"][0]
for label, groups in {"no_groups": 0, "groups_that_do_not_divide": 3}.items():
    spoiled(
        label, "GROUPED_CONV_2D", x, weights, bias, SAME, 1, 1, Instead(groups, of=2), NONE, False
    )

rows, weights = shaped(3, 5), constant(4, 5)
spoiled(
    "rows_that_do_not_divide",
    "FULLY_CONNECTED",
    Instead(shaped(4, 4), of=rows),
    weights,
    bias,
    NONE,
)
spoiled(
    "fully_connected_short_bias",
    "FULLY_CONNECTED",
    rows,
    weights,
    Instead(constant(3), of=bias),
    NONE,
)
spoiled(
    "fully_connected_unknown_activation",
    "FULLY_CONNECTED",
    rows,
    weights,
    bias,
    Instead(-1, of=NONE),
)
spoiled(
    "inner_sizes_that_differ",
    "BATCH_MATMUL",
    rows,
    Instead(shaped(4, 2), of=shaped(5, 2)),
    False,
    False,
)
batches = Instead(shaped(3, 5, 2), of=shaped(2, 5, 2))
spoiled("batches_that_differ", "BATCH_MATMUL", shaped(2, 3, 5), batches, False, False)

for name in ("AVERAGE_POOL_2D", "L2_POOL_2D", "MAX_POOL_2D"):
    spoiled(f"{name}_zero_stride", name, x, VALID, Instead(0, of=1), 1, 2, 2, NONE)
    spoiled(f"{name}_empty_window", name, x, SAME, 1, 1, Instead(0, of=1), 2, NONE)
    spoiled(f"{name}_unknown_padding", name, x, Instead(3, of=SAME), 1, 1, 2, 2, NONE)
    spoiled(f"{name}_unknown_activation", name, x, SAME, 1, 1, 2, 2, Instead(4, of=NONE))

for name in ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"):
    spoiled(f"{name}_negative_size", name, x, Instead(-2, of=2), 2, False)
    spoiled(f"{name}_negative_scale", name, x, Instead(-2.0, of=2.0), 2.0, False)
