# Lines of more than 65,536 elements, and more than 65,536 lines.
from nnapi_testgen.answers import (
    BOOL8,
    F16,
    F32,
    S8,
    U8,
    Encoding,
    Samples,
    apply,
    apply_all,
    example,
    tensor,
)

draw = Samples(45)
LONG = 65599


def large(name, *outputs):
    example(name, *outputs).DisableLifeTimeVariation()


# Sums of quarters are exact in FP32, in any order.
quarters = tensor(F32, draw.random.integers(-3, 6, [LONG]) / 4)
large("sum_of_a_line", apply("REDUCE_SUM", quarters, [0], False))
large("mean_of_a_line", apply("MEAN", quarters, [0], 0))
large("mean_of_lines", apply("MEAN", draw.tensor(U8, [LONG, 3], -1, 3), [0], 0))
large("mean_of_many_lines", apply("MEAN", draw.tensor(S8, [LONG, 3]), [1], 0))

for encoding in (Encoding(F16), Encoding(U8, 1 / 16, 128)):
    # What is sought lies past index 65,535 in one line, and at the very end in the other.
    values = draw.random.uniform(-2, 2, [2, LONG])
    values[0, 65537], values[0, 65540], values[1, -1], values[1, -2] = 5, -5, 6, -6
    values[:, 40000], values[:, 7] = 4, 3
    x = tensor(encoding, values)
    for name in ("ARGMAX", "ARGMIN"):
        large(name, apply(name, x, 1))
    for name in ("REDUCE_MAX", "REDUCE_MIN"):
        large(name, apply(name, x, [1], False))
    large("top", *apply_all("TOPK_V2", x, 3))

last = np.arange(2 * LONG).reshape(2, LONG) == LONG - 1
large("any", apply("REDUCE_ANY", tensor(BOOL8, last), [1], False))
large("all", apply("REDUCE_ALL", tensor(BOOL8, ~last), [1], False))

for type_ in (F32, U8):
    x = draw.tensor(type_, [3863, 17], -3, 3)
    large("softmax_of_many_lines", apply("SOFTMAX", x, 1.0))
    large("l2_of_many_lines", apply("L2_NORMALIZATION", x))
# A few logits far along outweigh the rest, so their probabilities are well above the tolerance.
logits = draw.random.uniform(-30, -25, [1, LONG])
logits[0, [3, 40000, 65536, -1]] = 0, 1, 0.5, -1
large("softmax_of_a_line", apply("SOFTMAX", tensor(F32, logits), 1.0))

x = draw.tensor(F32, [1, 31, 29, 19])
large("log_softmax", apply("LOG_SOFTMAX", x, 1.0, -1))
large("local_response", apply("LOCAL_RESPONSE_NORMALIZATION", x, 2, 1.5, 0.25, 0.75))
large("instance_normalization", apply("INSTANCE_NORMALIZATION", x, 0.5, 0.25, 0.125, False))
large("product_of_many_lines", apply("REDUCE_PROD", draw.tensor(F32, [16411, 2]), [1], False))
