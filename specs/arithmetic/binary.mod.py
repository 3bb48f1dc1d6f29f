from nnapi_testgen.answers import (
    FLOATS,
    I32,
    NONE,
    QUANT8,
    RELU,
    RELU1,
    RELU6,
    Samples,
    apply,
    example,
    refused,
    tensor,
)

draw = Samples(1)

# Both shapes, and the activation for operations that take one.
FORMS = {
    "same": ([3, 37], [3, 37], NONE),
    "scalar": ([1], [67], RELU),
    "channels": ([1, 3, 2, 19], [19], RELU6),
    "crossed": ([4, 1, 2], [2, 4, 3, 1], RELU1),
}

for form, (left, right, activation) in FORMS.items():
    for type_ in (*FLOATS, *QUANT8, I32):
        a, b = draw.tensor(type_, left, -4, 5), draw.tensor(type_, right, -3, 4)
        fused = NONE if type_ == I32 else activation
        for name in ("ADD", "SUB", "MUL"):
            example(f"{name}_{form}", apply(name, a, b, fused))
        for name in ("MAXIMUM", "MINIMUM"):
            example(f"{name}_{form}", apply(name, a, b))
        if type_ != I32:
            example(f"prelu_{form}", apply("PRELU", a, draw.tensor(type_, right).as_constant()))
    for type_ in FLOATS:
        a, positive = draw.tensor(type_, left), draw.tensor(type_, right, 0.25, 3)
        example(f"div_{form}", apply("DIV", a, positive, activation))
        example(f"pow_{form}", apply("POW", positive, a))

for type_ in FLOATS:
    bases, exponents = tensor(type_, [[-2], [-0.5], [3]]), tensor(type_, [-2, 0, 1, 2, 3])
    example("pow_of_negatives", apply("POW", bases, exponents))
    a, b = draw.tensor(type_, [2, 1, 3, 1, 2, 5]), draw.tensor(type_, [3, 1, 2, 1, 5])
    example("maximum_rank_6", apply("MAXIMUM", a, b))

dividends = tensor(I32, [[7], [-7], [6], [-6], [0], [100_001]])
example("div_rounds_down", apply("DIV", dividends, tensor(I32, [2, -2, 3, -1, 9]), NONE))
# 2**24 + 1 is the first integer that FP32 cannot hold.
large = tensor(I32, [2**24 + 1, -(2**30) - 33, 2**31 - 70])
example("add_beyond_float_precision", apply("ADD", large, tensor(I32, [2, 5, 37]), NONE))

x = draw.tensor(FLOATS[0], [2, 3])
example("add_relaxed", apply("ADD", x, x, NONE)).AddVariations("relaxed", includeDefault=False)
refused("shapes_that_do_not_broadcast", "ADD", x, draw.tensor(x.type, [2, 2]), NONE, result=x)
refused("unknown_activation", "ADD", x, x, 4, result=x)
