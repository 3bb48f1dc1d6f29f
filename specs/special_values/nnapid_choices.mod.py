# What nnapid promises for NaN where NNAPI is silent. Other libraries are not held to it.
from nnapi_testgen.answers import (
    FLOATS,
    NONE,
    RELU,
    RELU1,
    RELU6,
    VALID,
    Samples,
    apply,
    example,
    tensor,
)

draw = Samples(47)


def check(name, y):
    example(name, y, extended=True).DisableLifeTimeVariation()


for type_ in FLOATS:
    values = draw.random.uniform(-8, 8, [1, 3, 5, 19])
    values.flat[::23] = math.nan
    x, other = tensor(type_, values), draw.tensor(type_, [19])
    for name in ("RELU", "RELU1", "RELU6"):
        check(name, apply(name, x))
    weights = draw.filter(type_, [5, 19])
    for label, code in {"relu": RELU, "relu1": RELU1, "relu6": RELU6}.items():
        check(f"add_{label}", apply("ADD", x, other, code))
        check(
            f"fully_connected_{label}",
            apply("FULLY_CONNECTED", x, weights, draw.bias(x, weights), code),
        )
    for name in ("MAXIMUM", "MINIMUM"):
        check(f"{name}_first", apply(name, x, other))
        check(f"{name}_second", apply(name, other, x))
    for name in ("REDUCE_MAX", "REDUCE_MIN"):
        check(name, apply(name, x, [2], False))
    check("max_pool", apply("MAX_POOL_2D", x, VALID, 1, 1, 2, 2, NONE))
