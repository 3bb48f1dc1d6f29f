# NaN and infinities, where an operation's formula and IEEE 754 settle the result. NNAPI does not
# say what max() and min() make of NaN, so here NaN meets no clamp, maximum or minimum.
from nnapi_testgen.answers import (
    BOOL8,
    F16,
    F32,
    FLOATS,
    NONE,
    RELU,
    RELU1,
    RELU6,
    SAME,
    VALID,
    Encoding,
    Samples,
    apply,
    apply_all,
    cast,
    example,
    tensor,
)

draw = Samples(46)
NAN, INF = math.nan, math.inf


def check(name, *outputs):
    example(name, *outputs).DisableLifeTimeVariation()


def sprinkled(type_, shape, special, low=-2, high=2, every=5):
    """Ordinary values with special ones in every lane of a vector, and in its tail."""
    values = draw.random.uniform(low, high, math.prod(shape))
    places = [*range(0, values.size, every), -1]
    values[places] = np.resize(special, len(places))
    return tensor(type_, values.reshape(shape))


for type_ in FLOATS:
    rows, columns = (
        tensor(type_, [[NAN], [INF], [-INF], [0], [1.5]]),
        tensor(type_, [NAN, INF, -INF, 0, -2]),
    )
    any_kind = sprinkled(type_, [1, 2, 5, 7], [NAN, INF, -INF])
    infinite, with_nan = sprinkled(type_, [67], [INF, -INF]), sprinkled(type_, [67], [NAN])

    for name in ("ADD", "SUB", "MUL", "DIV"):
        check(f"{name}_of_nan", apply(name, with_nan, draw.tensor(type_, [67], 1, 2), NONE))
        check(f"{name}_of_every_pair", apply(name, rows, columns, NONE))
    for name in ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"):
        check(name, apply(name, rows, columns))
    for name in ("ABS", "NEG", "FLOOR", "EXP", "SIN"):
        check(name, apply(name, any_kind))
    for name in ("SQRT", "RSQRT", "LOG"):
        check(name, apply(name, sprinkled(type_, [67], [NAN, INF, 0, -1], 0.5, 4)))
    for name in ("LOGISTIC", "TANH", "RELU", "RELU1", "RELU6"):
        check(f"{name}_of_infinities", apply(name, infinite))
    for name in ("LOGISTIC", "TANH"):
        check(f"{name}_of_nan", apply(name, with_nan))
    for label, code in {"relu": RELU, "relu1": RELU1, "relu6": RELU6}.items():
        check(f"add_{label}_of_infinities", apply("ADD", infinite, tensor(type_, [1]), code))
    for name in ("MAXIMUM", "MINIMUM"):
        check(name, apply(name, infinite, tensor(type_, [[INF], [-INF], [0.5]])))
    check("prelu", apply("PRELU", any_kind, tensor(type_, [0.25]).as_constant()))
    check("cast", cast(any_kind, Encoding(F16 if type_ == F32 else F32)))

    # What only moves values must not compute on them.
    check("reshape", apply("RESHAPE", any_kind, [10, 7]))
    check("transpose", apply("TRANSPOSE", any_kind, [0, 3, 1, 2]))
    check("concatenation", apply("CONCATENATION", any_kind, draw.tensor(type_, [1, 2, 5, 2]), 3))
    check("pad", apply("PAD_V2", any_kind, [[0, 0], [1, 0], [0, 0], [0, 1]], -INF))
    check("gather", apply("GATHER", any_kind, 3, [6, 1, 0]))
    check(
        "select",
        apply(
            "SELECT",
            draw.tensor(BOOL8, [67]),
            with_nan,
            sprinkled(type_, [67], [INF, -INF], every=3),
        ),
    )

    # One NaN spoils the sums that it is part of, and no others.
    values = draw.random.uniform(-1, 1, [1, 5, 6, 4])
    values[0, 1, 2, 3] = NAN
    image = tensor(type_, values)
    for name, shape, axis, parameters in [
        ("CONV_2D", [3, 2, 2, 4], 0, [SAME, 1, 1, NONE]),
        ("DEPTHWISE_CONV_2D", [1, 2, 2, 4], 3, [SAME, 1, 1, 1, NONE]),
        ("GROUPED_CONV_2D", [4, 2, 2, 2], 0, [SAME, 1, 1, 2, NONE, False]),
        ("TRANSPOSE_CONV_2D", [3, 2, 2, 4], 0, [0, 0, 0, 0, 2, 2, NONE, False]),
        ("FULLY_CONNECTED", [3, 24], 0, [NONE]),
    ]:
        weights = draw.filter(type_, shape, axis)
        check(name, apply(name, image, weights, draw.bias(image, weights, axis), *parameters))
    check(
        "batch_matmul", apply("BATCH_MATMUL", image, draw.tensor(type_, [1, 5, 4, 3]), False, False)
    )
    check("average_pool", apply("AVERAGE_POOL_2D", image, VALID, 2, 1, 2, 2, NONE))
    check("mean", apply("MEAN", image, [2], 0))
    lines = tensor(type_, [[1, NAN, 2], [1, INF, 2], [-INF, INF, 2], [0, -INF, 2], [1, 2, 3]])
    for name in ("REDUCE_SUM", "REDUCE_PROD"):
        check(name, apply(name, lines, [1], False))

    lines = tensor(type_, [[1, INF, -INF, 2], [-INF, -3, -2, -1], [INF, 5, 4, 3]])
    for name in ("REDUCE_MAX", "REDUCE_MIN"):
        check(name, apply(name, lines, [1], False))
    for name in ("ARGMAX", "ARGMIN"):
        check(name, apply(name, lines, 1))
    check("top", *apply_all("TOPK_V2", lines, 4))
    check(
        "max_pool",
        apply(
            "MAX_POOL_2D", tensor(type_, lines.real.reshape(1, 3, 4, 1)), VALID, 1, 1, 2, 1, NONE
        ),
    )
    # An attention mask.
    check(
        "softmax",
        apply("SOFTMAX", tensor(type_, [[0.5, -INF, 1, -INF], [-INF, -INF, -INF, 2]]), 1.0),
    )

check("cast_beyond_float16", cast(tensor(F32, [65504, 70000, -1e30, 1]), Encoding(F16)))
