# Several operations together: what a driver fuses, reorders, or keeps in a reused buffer. All
# values are small whole numbers, so no step rounds and no error builds up.
import numpy as np
from nnapi_testgen.answers import (
    F16,
    F32,
    I32,
    NONE,
    RELU,
    RELU6,
    S8,
    SAME,
    U8,
    VALID,
    Encoding,
    Samples,
    apply,
    apply_all,
    constant,
    example,
    tensor,
)

draw = Samples(47)
IMAGE = [1, 6, 5, 3]


def check(name, *outputs):
    example(name, *outputs).DisableLifeTimeVariation()


def whole(encoding, shape, reach=3):
    return tensor(encoding, draw.random.integers(-reach, reach + 1, shape))


def step(name, x, *inputs):
    return apply(name, x, *inputs, to=x.encoding)


def layer(name, x, shape, *parameters):
    """Weights of -1, 0 and 1, at a scale of a half if they are quantized."""
    half = 0.5 if x.encoding.scale else 0
    weights = whole(Encoding(x.type, half, x.encoding.zero_point), shape, 1).as_constant()
    channels = shape[3 if name == "DEPTHWISE_CONV_2D" else 0]
    bias = whole(Encoding(I32 if half else x.type, half), [channels]).as_constant()
    return step(name, x, weights, bias, *parameters)


def convolve(x, activation=NONE, side=1, padding=SAME):
    return layer("CONV_2D", x, [3, side, side, x.shape[3]], padding, 1, 1, activation)


def add(a, b, activation=NONE):
    return step("ADD", a, b, activation)


for encoding in (Encoding(F32), Encoding(F16), Encoding(U8, 1, 128), Encoding(S8, 1, -3)):
    x, other = whole(encoding, IMAGE), whole(encoding, IMAGE)

    y = convolve(x, side=2)
    for name in ("RELU", "RELU1", "RELU6"):
        check(f"layer_then_{name}", step(name, y))
    check("two_activations", step("RELU1", convolve(x, RELU6)))
    check("output_before_activation", y, step("RELU", y))
    check("read_before_activation", step("SUB", step("RELU", y), y, NONE))
    check("residual", add(x, y, RELU))
    check("residual_after_activation", add(convolve(x, RELU), other))
    check("subtracted_layer", step("SUB", other, y, NONE))
    check("shift_after_activation", add(convolve(x, RELU6), whole(encoding, [3]).as_constant()))

    wide = layer("CONV_2D", x, [7, 1, 1, 3], VALID, 1, 1, RELU6)
    filtered = layer("DEPTHWISE_CONV_2D", wide, [1, 3, 3, 7], SAME, 1, 1, 1, RELU6)
    check("inverted_residual", add(convolve(filtered), x))

    padded = step("PAD", x, [[0, 0], [2, 0], [0, 1], [0, 0]])
    check("pad_then_layer", convolve(padded, side=3, padding=VALID))
    check("pad_then_same_layer", convolve(padded, side=3))
    # A pool leaves its own padding out, but not this.
    check("pad_then_pool", step("MAX_POOL_2D", padded, VALID, 1, 1, 2, 2, NONE))

    branches = convolve(x, RELU), x, step("MAX_POOL_2D", x, SAME, 1, 1, 2, 2, NONE)
    joined = step("CONCATENATION", *branches, 3)
    check("branches", convolve(joined), branches[0])
    check("one_operand_twice", add(y, y), step("CONCATENATION", y, x, y, 1))
    left, right = apply_all("SPLIT", y, 1, 2)
    check("split_and_swapped", step("CONCATENATION", right, step("RELU", left), 1))

    turned = step("TRANSPOSE", whole(encoding, IMAGE, 60), [0, 2, 3, 1])
    check("transposes_that_do_not_cancel", step("TRANSPOSE", turned, [0, 2, 3, 1]))
    check("transposes_that_cancel", step("TRANSPOSE", step("RELU", turned), [0, 3, 1, 2]))
    rows = step("RESHAPE", y, [6, 15])
    check("reshaped_outputs", rows, step("RESHAPE", rows, [90]), y)
    check("head", layer("FULLY_CONNECTED", step("RELU6", rows), [4, 15], NONE))

    folded = add(*(whole(encoding, shape).as_constant() for shape in ([5, 1], [3])))
    check("constant_part", add(x, folded), folded)
    shared = constant(encoding, [1, -2, 3])
    check("shared_constant", step("SUB", shared, step("RELU", add(x, shared)), NONE))
    check("separate_parts", step("RELU", other), step("RELU1", x))

    # Each level's value is still needed when the way up comes back to it.
    levels = [x]
    for _ in range(6):
        levels.append(add(step("RELU6", levels[-1]), whole(encoding, IMAGE).as_constant()))
    y = levels.pop()
    while levels:
        y = step("SUB", levels.pop(), y, NONE)
    check("long_lived_temporaries", y)

# More operations, operands, inputs and outputs than 8 bits count.
for encoding in (Encoding(F32), Encoding(U8, 1, 128)):
    y = whole(encoding, [19])
    for _ in range(259):
        y = add(y, whole(encoding, [19], 1).as_constant())
    check("deep", y)
inputs = [tensor(F32, [index, -index]) for index in range(261)]
check("many_inputs", apply("CONCATENATION", *inputs, 0))
check("many_outputs", *apply_all("SPLIT", tensor(F32, np.arange(522)), 0, 261))
