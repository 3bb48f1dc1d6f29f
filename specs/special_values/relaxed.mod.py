# A relaxed model may be computed in FP16, and in nothing coarser. Each input is exact in FP16.
from nnapi_testgen.answers import (
    F32,
    NONE,
    RELU6,
    SAME,
    VALID,
    Samples,
    apply,
    apply_all,
    example,
    tensor,
)

draw = Samples(52)


def relaxed(name, *outputs):
    example(name, *outputs).DisableLifeTimeVariation().AddRelaxed(includeDefault=False)


def halves(shape, low=-2, high=2):
    return tensor(F32, draw.random.uniform(low, high, shape).astype(np.float16))


def constant(values):
    return tensor(F32, values).as_constant()


x, positive = halves([1, 4, 5, 6]), halves([1, 4, 5, 6], 0.5, 4)
for name in ("ADD", "SUB", "MUL", "DIV"):
    relaxed(name, apply(name, x, positive, RELU6))
for name in ("MAXIMUM", "PRELU", "LESS"):
    relaxed(name, apply(name, x, halves([6])))
for name in ("EXP", "LOGISTIC", "TANH", "HARD_SWISH", "L2_NORMALIZATION"):
    relaxed(name, apply(name, x))
for name in ("LOG", "SQRT", "RSQRT"):
    relaxed(name, apply(name, positive))
for name in ("AVERAGE_POOL_2D", "L2_POOL_2D", "MAX_POOL_2D"):
    relaxed(name, apply(name, x, SAME, 2, 1, 2, 3, NONE))
relaxed("softmax", apply("SOFTMAX", x, 1.0))
relaxed("mean", apply("MEAN", x, [1], 0))
relaxed("resize", apply("RESIZE_BILINEAR", x, 10, 8, False))
relaxed("transpose", apply("TRANSPOSE", x, [0, 3, 1, 2]))
relaxed("concatenation", apply("CONCATENATION", x, positive, 3))
cell = (halves(shape, -0.5, 0.5).as_constant() for shape in ([5, 6], [5, 5], [5]))
relaxed("rnn", *apply_all("RNN", halves([3, 6]), *cell, halves([3, 5]), RELU6))

# Whole numbers near 1,000 need ten bits. Their small differences are exact in FP16, in any order,
# and off by up to 4 in BF16, whose rounding of a result alone would be within the tolerance.
near_1000 = tensor(F32, draw.random.integers(990, 1020, [1, 4, 6, 2]))
difference, zeros = np.array([[1, -1], [-1, 1]]), constant([0, 0])
relaxed("add_cancelling", apply("ADD", near_1000, constant([-1001]), NONE))
relaxed("sub_cancelling", apply("SUB", near_1000, tensor(F32, np.flip(near_1000.real)), NONE))
relaxed(
    "fully_connected_cancelling",
    apply("FULLY_CONNECTED", near_1000, constant(difference), zeros, NONE),
)
relaxed(
    "batch_matmul_cancelling",
    apply("BATCH_MATMUL", near_1000, constant(np.tile(difference, [1, 4, 1, 1])), False, False),
)
for name, shape, parameters in [
    ("CONV_2D", [2, 1, 1, 2], [VALID, 1, 1, NONE]),
    ("DEPTHWISE_CONV_2D", [1, 1, 2, 2], [VALID, 1, 1, 1, NONE]),
    ("GROUPED_CONV_2D", [2, 1, 2, 1], [VALID, 1, 1, 2, NONE, False]),
    ("TRANSPOSE_CONV_2D", [2, 1, 1, 2], [0, 0, 0, 0, 1, 1, NONE, False]),
]:
    weights = constant(difference.reshape(shape))
    relaxed(f"{name}_cancelling", apply(name, near_1000, weights, zeros, *parameters))
relaxed("sum_cancelling", apply("REDUCE_SUM", tensor(F32, near_1000.real * [1, -1]), [3], False))
relaxed(
    "argmax_of_neighbours", apply("ARGMAX", tensor(F32, [[1000, 1001, 999], [1001, 1000, 1002]]), 1)
)
relaxed(
    "near_the_end_of_the_range", apply("MUL", tensor(F32, [255, -250, 100]), constant([256]), NONE)
)
