# A case for each type and layout that the table adds to an operation once extensions are allowed.
from nnapi_testgen.answers import (
    BF16,
    BOOL8,
    F32,
    F64,
    FLOATS,
    I32,
    INTEGERS,
    NONE,
    S8,
    S8_CHANNELS,
    S8_SYMM,
    S16,
    S16_CHANNELS,
    SAME,
    U8,
    U8_CHANNELS,
    U16,
    Samples,
    apply,
    apply_all,
    declare,
    example,
    tensor,
)
from nnapi_testgen.targets.signatures import operation_table

draw = Samples(51)
TYPES = (*FLOATS, U8, S8, S8_SYMM, U16, S16, *INTEGERS, F64, BF16, BOOL8)
REAL = (*FLOATS, F64, U8, S8, S8_SYMM, U16, S16)


def wider_types(name):
    rows = [row for form in operation_table()[name]["forms"] for row in form["type_rows"]]
    added = {row["T"] for row in rows} - {row["T"] for row in rows if not row.get("extended")}
    return [type_ for type_ in TYPES if type_ in added]


def check(label, *outputs):
    example(label, *outputs, extended=True).DisableLifeTimeVariation()


def each_type(name, shape, *parameters, low=-2, high=2, label=""):
    """A parameter may be a function of the first input."""
    for type_ in wider_types(name):
        x = draw.tensor(type_, shape, low, high)
        given = [each(x) if callable(each) else each for each in parameters]
        keeps_type = [type_] if type_ in (*INTEGERS, BF16) and name not in GIVE_OTHER_TYPES else []
        check(name + label, *apply_all(name, x, *given, to=keeps_type))


def like(*shape, low=-2, high=2):
    return lambda x: draw.tensor(x.type, shape, low, high)


def same_encoding(*shape):
    return lambda x: draw.tensor(x.encoding, shape)


def fill_value(x):
    return draw.tensor(x.encoding, [1]) if x.type in (F64, BF16) else 1


def with_ties(x):
    return tensor(x.encoding, np.where(draw.random.random(x.shape) < 0.3, x.real, np.flip(x.real)))


COMPARISONS = ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL")
GIVE_OTHER_TYPES = (*COMPARISONS, "ARGMAX", "ARGMIN")

each_type("BROADCAST_TO", [3, 1], [2, 3, 5])
each_type("CHANNEL_SHUFFLE", [3, 6], 2, 1)
each_type("CONCATENATION", [3, 5], same_encoding(3, 2), 1)
each_type("EXPAND_DIMS", [3, 5], 1)
each_type("GATHER", [3, 5], 1, [4, 0, 4])
each_type("GATHER_ND", [3, 5], [[2], [0]])
each_type("MIRROR_PAD", [3, 5], [[1, 0], [2, 1]], 0)
each_type("PAD", [3, 5], [[1, 0], [2, 1]])
each_type("PAD_V2", [3, 5], [[1, 0], [2, 1]], fill_value)
each_type("RESHAPE", [3, 4], [2, -1])
each_type("REVERSE", [3, 5], [1])
each_type("SLICE", [3, 5], [1, 1], [2, 3])
each_type("SPLIT", [3, 6], 1, 2)
each_type("SQUEEZE", [3, 1, 5], [1])
each_type("STRIDED_SLICE", [3, 7], [0, 6], [3, 0], [2, -2], 0, 0, 0)
each_type("TILE", [3, 2], [2, 3])
each_type("TRANSPOSE", [3, 2, 5], [2, 0, 1])
each_type("TOPK_V2", [2, 9], 3)
for name in ("ARGMAX", "ARGMIN"):
    each_type(name, [5, 7], 1)
for name in COMPARISONS:
    each_type(name, [3, 11], with_ties)

for label, nchw in {"_nhwc": False, "_nchw": True}.items():
    for name, shape, *parameters in [
        ("DEPTH_TO_SPACE", [1, 4, 2, 4], 2),
        ("SPACE_TO_DEPTH", [1, 2, 4, 2], 2),
        ("BATCH_TO_SPACE_ND", [4, 2, 1, 3], [2, 2]),
        ("SPACE_TO_BATCH_ND", [1, 3, 3, 3], [2, 2], [[1, 0], [0, 1]]),
        ("AVERAGE_POOL_2D", [1, 4, 5, 4], SAME, 1, 1, 3, 3, NONE),
        ("MAX_POOL_2D", [1, 4, 5, 4], SAME, 1, 1, 2, 2, NONE),
        ("RESIZE_BILINEAR", [1, 3, 4, 3], 7, 5),
        ("RESIZE_NEAREST_NEIGHBOR", [1, 3, 4, 3], 7, 5),
    ]:
        each_type(name, shape, *parameters, nchw, label=label)
    for name, shape, axis, parameters in [
        ("CONV_2D", [4, 2, 2, 4], 0, [SAME, 1, 1, NONE]),
        ("DEPTHWISE_CONV_2D", [1, 2, 2, 4], 3, [SAME, 1, 1, 1, NONE]),
        ("GROUPED_CONV_2D", [4, 2, 2, 2], 0, [SAME, 1, 1, 2, NONE]),
        ("TRANSPOSE_CONV_2D", [3, 2, 2, 4], 0, [0, 1, 1, 0, 2, 1, NONE]),
    ]:
        x, weights = draw.tensor(S16, [1, 4, 4, 4]), draw.filter(S8_CHANNELS, shape, axis)
        check(name + label, apply(name, x, weights, draw.bias(x, weights, axis), *parameters, nchw))

# Enough values for a bias in their rounding to show.
for name in (
    "ABS",
    "NEG",
    "EXP",
    "SIN",
    "RELU",
    "RELU1",
    "RELU6",
    "LOGISTIC",
    "TANH",
    "HARD_SWISH",
    "GELU",
):
    each_type(name, [67])
each_type("FLOOR", [67], low=-20, high=20)
for name in ("LOG", "SQRT", "RSQRT"):
    each_type(name, [67], low=0.3, high=4)
each_type("ELU", [67], 1.5)
check("l2_normalization", apply("L2_NORMALIZATION", draw.tensor(S16, [9, 7])))
x = draw.tensor(F64, [9, 7])
unit = tensor(F64, x.real / np.linalg.norm(x.real, axis=0))
check("l2_normalization", declare("L2_NORMALIZATION", x, 0, 1e-6, result=unit))
each_type("SOFTMAX", [9, 7], 1.0)
each_type("LOG_SOFTMAX", [9, 7], 1.0, 1)
for name in ("ADD", "SUB", "MUL"):
    each_type(name, [3, 23], like(23), NONE)
for name in ("MAXIMUM", "MINIMUM", "PRELU", "SQUARED_DIFFERENCE"):
    each_type(name, [3, 23], like(23))
each_type("DIV", [3, 23], like(23, low=1, high=2), NONE)
for name in ("REDUCE_MAX", "REDUCE_MIN", "REDUCE_SUM", "REDUCE_PROD"):
    each_type(name, [37, 3], [1], False)
each_type("BATCH_MATMUL", [2, 7, 5], like(2, 5, 6), False, False)

for type_ in wider_types("MEAN"):
    if type_ in REAL:
        check("mean", apply("MEAN", draw.tensor(type_, [37, 3]), [1], 0))
    else:  # Whole means, since NNAPI has no rule for rounding others.
        check(
            "mean",
            apply(
                "MEAN",
                tensor(type_, [[1, 2, 6], [9, 0, 3] if "UINT" in type_ else [-9, 0, -3]]),
                [1],
                0,
                to=type_,
            ),
        )
for type_ in (F64, U8, S8, S16):
    check("pow", apply("POW", draw.tensor(type_, [67], 0.5, 3), draw.tensor(type_, [67], -1, 1)))
    check(
        "floor_div",
        apply("FLOOR_DIV", draw.tensor(type_, [3, 23], -30, 30), draw.tensor(type_, [23], 1, 2)),
    )
check("pow", apply("POW", tensor(I32, [[-3], [0], [2], [7]]), tensor(I32, [0, 1, 2, 11])))
for type_ in (U16, S8_SYMM):
    check("requantize", apply("QUANTIZE", draw.tensor(type_, [67]), to=S8))
check("quantize", apply("QUANTIZE", draw.tensor(F32, [67]), to=S16))

per_channel = [
    draw.filter(type_, [3, 5]).as_constant(False)
    for type_ in (S8_CHANNELS, U8_CHANNELS, S16_CHANNELS)
]
for x in (draw.tensor(U16, [3, 5]), *per_channel[1:]):
    check("dequantize", apply("DEQUANTIZE", x))
for x in (*(draw.tensor(type_, [3, 5]) for type_ in TYPES), per_channel[0]):
    check("shape", apply("SHAPE", x))
for type_ in wider_types("RANK"):
    check("rank", declare("RANK", draw.tensor(type_, [2, 3]), result=tensor("INT32", 2)))
