# NNAPI's own operations, in the types, ranks and scales that a model must ask for.
from nnapi_testgen.answers import (
    BOOL8,
    F32,
    I32,
    I64,
    NONE,
    QUANT8,
    RELU,
    S8,
    S16,
    SAME,
    U8,
    Encoding,
    Samples,
    apply,
    cast,
    example,
    refused,
    tensor,
)

draw = Samples(31)


def extended(name, y):
    example(name, y, extended=True).DisableLifeTimeVariation()


for type_ in (*QUANT8, S16):
    x, positive = draw.tensor(type_, [3, 11]), draw.tensor(type_, [11], 0.5, 3)
    for name in ("ABS", "NEG", "EXP", "SIN", "RELU", "RELU6", "LOGISTIC", "TANH", "HARD_SWISH"):
        extended(name, apply(name, x, to=type_))
    for name in ("LOG", "SQRT", "RSQRT"):
        extended(name, apply(name, positive))
    extended("div", apply("DIV", x, positive, NONE))
    extended("pow", apply("POW", positive, x))
    extended("softmax", apply("SOFTMAX", x, 1.0, to=type_))
    extended("mean", apply("MEAN", x, [1], 0, to=type_))
    extended("reduce_sum", apply("REDUCE_SUM", x, [0], False))
    extended("requantize", apply("QUANTIZE", x, to=S8 if type_ == U8 else U8))

x, image = draw.tensor(S16, [2, 19]), draw.tensor(S16, [1, 3, 4, 5])
for name in ("ADD", "SUB", "MUL"):
    extended(name, apply(name, x, draw.tensor(S16, [19]), RELU))
for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
    extended(name, apply(name, image, SAME, 2, 1, 3, 2, NONE))
extended("resize", apply("RESIZE_BILINEAR", image, 5, 4, False))
extended("pad", apply("PAD", x, [[1, 0], [0, 2]]))
extended("quantize", apply("QUANTIZE", draw.tensor(F32, [21]), to=S16))
extended("dequantize", apply("DEQUANTIZE", x))

for name in ("REDUCE_SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"):
    extended(name, apply(name, draw.tensor(I32, [3, 4]), [0], True))

for type_ in (F32, S8):
    a, b = draw.tensor(type_, [2, 1, 3, 5]), draw.tensor(type_, [3, 5, 4])
    extended("batch_matmul_broadcast", apply("BATCH_MATMUL", a, b, False, False))
    mask = draw.tensor(BOOL8, [3, 1])
    extended("select_broadcast", apply("SELECT", mask, a, draw.tensor(type_, [5])))
    x = draw.tensor(type_, [2, 1, 3, 2, 1, 3])
    extended("add_rank_6", apply("ADD", x, draw.tensor(type_, [2, 1, 1, 2, 3]), NONE))
    extended("transpose_rank_6", apply("TRANSPOSE", x, [5, 0, 3, 1, 4, 2]))
    extended("mean_rank_6", apply("MEAN", x, [0, 3], 1))

for source, target in ((I64, I32), (I32, I64), (F32, I64), (BOOL8, F32), (F32, BOOL8)):
    extended("cast", cast(tensor(source, [0, 1, -7.5, 123456]), Encoding(target)))

x = draw.tensor(F32, [1, 1, 1, 1, 2])
refused("rank_5_unless_asked_for", "ADD", x, x, NONE, result=x)
