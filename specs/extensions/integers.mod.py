# Plain numbers of every width. NumPy's integers wrap as ours do.
import numpy as np
from nnapi_testgen.answers import (
    BF16,
    BOOL8,
    F16,
    F32,
    F64,
    I32,
    I64,
    INTEGERS,
    NONE,
    S8,
    Encoding,
    declare,
    example,
    refused,
    tensor,
)

random = np.random.default_rng(62)


def plain(values):
    """A tensor of the array's own type."""
    name = "BOOL8" if values.dtype == bool else values.dtype.name.upper()
    return tensor(f"TENSOR_{name}", values)


def output(name, *inputs, answer):
    return declare(name, *inputs, result=plain(answer))


def check(label, *outputs):
    example(label, *outputs, extended=True).DisableLifeTimeVariation()


@np.errstate(all="ignore")
def check_type(element):
    limits = np.iinfo(element)
    x, y = random.integers(limits.min, limits.max, (2, 2, 9), element, endpoint=True)
    # The one quotient that overflows, a division by zero, and neighbours that no double parts.
    x[0, :3] = limits.min, limits.max, limits.max
    y[0, :3] = ~element.type(0), 0, limits.max - 1
    y[1] >>= element.type(limits.bits // 2)
    counts = np.array([0, 1, 2, 3, 5, 7, limits.bits - 1, limits.bits, 99], element)
    a, b, n = plain(x), plain(y), plain(counts)
    check(
        "arithmetic",
        output("ADD", a, b, NONE, answer=x + y),
        output("SUB", a, b, NONE, answer=x - y),
        output("MUL", a, b, NONE, answer=x * y),
        output("POW", a, n, answer=x**counts),
        output("FLOOR_DIV", a, b, answer=x // y),
        output("FLOOR_MOD", a, b, answer=x % y),
        output("TRUNCATE_DIV", a, b, answer=(x - np.fmod(x, y)) // y),
        output("TRUNCATE_MOD", a, b, answer=np.fmod(x, y)),
        output("PRELU", a, b, answer=np.where(x < 0, x * y, x)),
        output("MAXIMUM", a, b, answer=np.maximum(x, y)),
        output("GREATER", a, b, answer=x > y),
        output("SELECT", plain(x > y), b, a, answer=np.minimum(x, y)),
        output("ABS", a, answer=np.abs(x)),
        output("SIGN", a, answer=np.sign(x)),
    )
    check(
        "bits",
        output("BITWISE_NOT", a, answer=~x),
        output("BITWISE_AND", a, b, answer=x & y),
        output("BITWISE_OR", a, b, answer=x | y),
        output("BITWISE_XOR", a, b, answer=x ^ y),
        output("SHIFT_LEFT", a, n, answer=x << counts),
        output("SHIFT_RIGHT", a, n, answer=x >> counts),
    )
    start = limits.max - 7
    bounds = [plain(np.array([each], element)) for each in (start, limits.max, 3)]
    check(
        "lines",
        output("REDUCE_SUM", a, [1], False, answer=x.sum(1, element)),
        output("REDUCE_PROD", a, [0], False, answer=x.prod(0, element)),
        output("CUMSUM", a, 1, answer=x.cumsum(1, element)),
        output("ARGMAX", a, 0, answer=x.argmax(0).astype(element)),
        output("BATCH_MATMUL", a, b, False, True, answer=x @ y.T),
        output("RANGE", *bounds, answer=np.array([start, start + 3, start + 6], element)),
        output("TRANSPOSE", a, [1, 0], answer=x.T),
        output("GATHER", a, 1, plain(counts[:6]), answer=x[:, counts[:6]]),
    )
    casts = (np.int8, np.uint16, np.int32, np.uint64, np.float32, np.float64, bool)
    check("cast", *(output("CAST", a, answer=x.astype(each)) for each in casts))


for type_ in INTEGERS:
    check_type(np.dtype(type_.removeprefix("TENSOR_").lower()))

x = np.array([3e9, -2.5, 2.5, 1e30, -np.inf, np.nan], np.float32)
check(
    "cast_saturates",
    output("CAST", plain(x), answer=np.int64([3e9, -2, 2, 2**63 - 1, -(2**63), 0])),
    output("CAST", plain(x), answer=np.uint64([3 * 10**9, 0, 2, 2**64 - 1, 0, 0])),
    output("CAST", plain(x), answer=np.uint8([255, 0, 2, 255, 0, 0])),
)
# As an FP32 value, the first would lie halfway between two FP16 ones.
x = tensor(F64, [1 + 2**-11 + 2**-40, 1e5])
rounded = declare("CAST", x, result=tensor(F16, [1 + 2**-10, np.inf]))
check("cast_rounds_once", declare("BITCAST", rounded, result=plain(np.uint16([0x3C01, 0x7C00]))))

x, bits = tensor(F32, [3.8, -1, 3.1055e29]), tensor(BF16, [0x4073, 0xBF80, 0x707B])
backwards = declare("REVERSE", declare("CAST", x, result=bits), [0], result=tensor(BF16, [0] * 3))
widened = (bits.stored[::-1].astype(np.uint32) << 16).view(np.float32)
check("bfloats", output("CAST", backwards, answer=widened))

x = np.float32([[1.5, -0.0], [np.inf, 7]])
check(
    "bitcast",
    output("BITCAST", plain(x), answer=x.view(np.int32)),
    output("BITCAST", plain(x), answer=x.view(np.uint8).reshape(2, 2, 4)),
    output("BITCAST", plain(x), answer=x.view(np.uint64).ravel()),
)
refused("bitcast_of_odd_parts", "BITCAST", tensor(F32, [1, 2, 3]), result=tensor(I64, [0]))
refused("bitcast_to_truths", "BITCAST", tensor(F32, [1]), result=tensor(BOOL8, [[0] * 4]))

x, y = random.integers(-128, 128, (2, 3, 70), np.int8)
sums = x.astype(np.int32) @ y.T.astype(np.int32)
check("whole_sums", output("BATCH_MATMUL", plain(x), plain(y), False, True, answer=sums))
a, b = tensor(Encoding(S8, 1, 3), x - 3.0), tensor(Encoding(S8, 0.5, -9), (y + 9.0) / 2)
sums = tensor(I32, 2 * a.real @ b.real.T)
check("whole_sums", declare("BATCH_MATMUL", a, b, False, True, result=sums))
