"""The operations on plain integers that stand for real numbers."""

from nnapi_testgen.answers import (
    F32,
    FLOATS,
    I32,
    Samples,
    declare,
    declare_all,
    example,
    omitted,
    refused,
    tensor,
)

INT8, UINT8 = "TENSOR_INT8", "TENSOR_UINT8"
RANGES = {INT8: (-128, 128), UINT8: (0, 256), I32: (-100000, 100000)}
draw = Samples(113)


def integers(type_, shape, divisor=1):
    return tensor(type_, draw.random.integers(*RANGES[type_], shape) // divisor)


def linear(name, real_type, type_, shape, scale_shape, blocks=None, bits=0):
    """Scales are powers of two, so that many quotients are exact ties."""
    scale = tensor(F32, 2.0 ** draw.random.integers(-3, 1, scale_shape))
    zero = integers(type_, scale_shape, 32)
    sizes = [(blocks and blocks[i]) or n // scale_shape[i] for i, n in enumerate(shape)]
    box = np.ix_(*(np.arange(n) // size for n, size in zip(shape, sizes, strict=False)))
    x = tensor(real_type, draw.random.integers(-160, 160, shape) / (16 if bits else 4))
    lowest, end = np.array(RANGES[type_]) >> (8 - bits if bits else 0)
    rounded = tensor(
        type_, np.clip(np.rint(x.real / scale.real[box]) + zero.real[box], lowest, end - 1)
    )
    factors = scale, zero, blocks or omitted(I32)
    example(f"quantize_{name}", declare("QUANTIZE_LINEAR", x, *factors, bits, result=rounded))
    q = integers(type_, shape)
    real = tensor(real_type, (q.real - zero.real[box]) * scale.real[box])
    example(f"dequantize_{name}", declare("DEQUANTIZE_LINEAR", q, *factors, result=real))


for real_type in FLOATS:
    for type_ in (INT8, UINT8):
        linear("whole", real_type, type_, [3, 37], [1, 1])
        linear("planes", real_type, type_, [2, 3, 19], [1, 3, 1])
linear("columns", F32, I32, [4, 5], [1, 5])
linear("even_blocks", F32, UINT8, [4, 6, 4], [2, 3, 2])
linear("short_last_block", F32, INT8, [2, 41], [2, 3], [0, 16])
linear("signed_nibbles", F32, INT8, [3, 20], [3, 1], bits=4)
linear("nibbles", F32, UINT8, [3, 20], [1, 1], bits=4)

for name, low, high in (("both_signs", -1, 3), ("positive", 1, 2), ("negative", -5, -1)):
    x = draw.tensor(F32, [3, 29], low, high)
    lowest = np.minimum(x.stored.min(), np.float32(0))
    scale = (np.maximum(x.stored.max(), np.float32(0)) - lowest) / np.float32(255)
    zero = np.rint(-lowest / scale)
    results = [
        tensor(UINT8, np.clip(np.rint(x.stored / scale) + zero, 0, 255)),
        tensor(F32, scale),
        tensor(UINT8, zero),
    ]
    q, *scalars = declare_all("QUANTIZE_DYNAMICALLY", x, results=results)
    listed = [
        declare("RESHAPE", each, [1], result=tensor(each.type, [each.real])) for each in scalars
    ]
    example(f"dynamic_{name}", q, *listed, extended=True)

for bits in (2, 4):
    for type_ in (INT8, UINT8):
        narrow = integers(type_, [3, 7], 1 << 8 - bits)
        planes = narrow.real.reshape(-1, 1) >> np.arange(bits) & 1
        packed = np.packbits(planes, bitorder="little")
        example(f"pack_{bits}", declare("PACK_BITS", narrow, bits, result=tensor(UINT8, packed)))
        example(
            f"unpack_{bits}",
            declare(
                "UNPACK_BITS",
                tensor(UINT8, packed),
                bits,
                [3, 7],
                result=tensor(type_, narrow.real),
            ),
        )

for a_type, b_type, a_zeros, b_zeros in (
    (UINT8, INT8, [1], [19]),
    (INT8, UINT8, [2, 3, 1], [1]),
    (UINT8, UINT8, [1], [1]),
):
    a, b = integers(a_type, [2, 3, 13]), integers(b_type, [13, 19]).as_constant()
    a_zero, b_zero = integers(a_type, a_zeros), integers(b_type, b_zeros).as_constant()
    sums = tensor(I32, (a.real - a_zero.real) @ (b.real - b_zero.real))
    example("matmul", declare("INTEGER_MATMUL", a, b, a_zero, b_zero, result=sums), extended=True)

x = draw.tensor(F32, [2, 5])
refused(
    "uneven_blocks",
    "QUANTIZE_LINEAR",
    x,
    tensor(F32, [[1, 1]]),
    omitted(INT8),
    result=integers(INT8, [2, 5]),
)
refused("too_few_bytes", "UNPACK_BITS", integers(UINT8, [2]), 4, [5], result=integers(INT8, [5]))
