# Every fused activation, on values that lie beyond both its ends and between them.
from nnapi_testgen.answers import (
    FILTER_TYPES,
    FLOATS,
    NONE,
    QUANT8,
    RELU,
    RELU1,
    RELU6,
    SAME,
    VALID,
    Encoding,
    Samples,
    apply,
    example,
    tensor,
)

draw = Samples(40)
ACTIVATIONS = {"none": NONE, "relu": RELU, "relu1": RELU1, "relu6": RELU6}


def ramp(type_, shape, reach=9):
    """From -reach to reach in order, closest together near zero."""
    values = reach * np.linspace(-1, 1, math.prod(shape)).reshape(shape) ** 3
    return tensor(draw.tensor(type_, [1], -reach, reach).encoding, values)


def each_activation(name, *inputs, after=()):
    """The output's range is the same for all, so that no clamp hides behind saturation."""
    type_ = inputs[0].type
    wide = Encoding(type_, 0.0703, 117 if type_ == QUANT8[0] else -11) if type_ in QUANT8 else type_
    for label, code in ACTIVATIONS.items():
        y = apply(name, *inputs, code, *after, to=None if "POOL" in name else wide)
        example(f"{name}_{label}", y).DisableLifeTimeVariation()


for type_ in FLOATS + QUANT8:
    x, small, near_one = (
        ramp(type_, [3, 23]),
        draw.tensor(type_, [23], -0.3, 0.3),
        draw.tensor(type_, [23], 0.9, 1.1),
    )
    each_activation("ADD", x, small)
    each_activation("SUB", x, small)
    each_activation("MUL", x, near_one)
    image = ramp(type_, [1, 23, 2, 3], 12)
    each_activation("AVERAGE_POOL_2D", image, VALID, 1, 1, 2, 1)
    each_activation("MAX_POOL_2D", image, VALID, 1, 1, 2, 1)
    if type_ in FLOATS:
        each_activation("DIV", x, near_one)
        each_activation("L2_POOL_2D", image, VALID, 1, 1, 2, 1)

# The input's shape, the filter's, its channel axis, and the inputs before and after the activation.
LAYERS = {
    "CONV_2D": ([1, 7, 3, 2], [5, 2, 2, 2], 0, [SAME, 1, 1], []),
    "DEPTHWISE_CONV_2D": ([1, 7, 3, 5], [1, 2, 2, 5], 3, [SAME, 1, 1, 1], []),
    "GROUPED_CONV_2D": ([1, 7, 3, 4], [6, 2, 2, 2], 0, [SAME, 1, 1, 2], [False]),
    "TRANSPOSE_CONV_2D": ([1, 6, 2, 2], [5, 2, 2, 2], 0, [0, 0, 0, 0, 1, 1], [False]),
    "FULLY_CONNECTED": ([19, 4], [7, 4], 0, [], []),
}
for name, (shape, filter_shape, axis, before, after) in LAYERS.items():
    for type_, filter_type in FILTER_TYPES:
        if name != "FULLY_CONNECTED" or filter_type == type_:
            x, weights = ramp(type_, shape, 14), draw.filter(filter_type, filter_shape, axis)
            each_activation(name, x, weights, draw.bias(x, weights, axis), *before, after=after)
