"""Packed integers alone, and as the weights of each operation that reads them as stored."""

REALS = {"TENSOR_FLOAT32": np.float32, "TENSOR_FLOAT16": np.float16}
F32, F16 = REALS


def packed(integers, bits, row_bytes):
    """Low bits first: in one run, or with each row of the last axis in `row_bytes`."""
    rows = integers.reshape(-1, integers.shape[-1]) if row_bytes else integers.reshape(1, -1)
    planes = (rows[..., None] >> np.arange(bits)) & 1
    stored = np.packbits(planes.reshape(len(rows), -1), axis=1, bitorder="little")
    return np.pad(stored, [(0, 0), (0, row_bytes - stored.shape[1])]) if row_bytes else stored[0]


def spread(values, shape, axis, block):
    """A scale or zero point for every element."""
    if block:
        return np.take(values, np.arange(shape[axis]) // block, axis)
    return values.reshape([-1 if each == axis % len(shape) else 1 for each in range(len(shape))])


def weights(shape, bits, signed, axis=0, block=0, zero=None, scale_type=F32, row_bytes=0):
    """The operation's inputs and its real result. With `axis` None, there is one scale."""
    lowest = -(1 << bits - 1) if signed else 0
    byte_type, byte = ("TENSOR_INT8", np.int8) if signed else ("TENSOR_UINT8", np.uint8)
    integers = np.random.randint(lowest, lowest + (1 << bits), shape)
    stored = packed(integers, bits, row_bytes).view(byte)
    scale_shape = [1] if axis is None else [shape[axis]]
    axis = axis or 0
    if block:
        scale_shape = list(shape)
        scale_shape[axis] = -(-shape[axis] // block)
    scales = np.random.randint(-8, 9, scale_shape) / (4 << bits)
    inputs = [
        Parameter("values", (byte_type, list(stored.shape)), stored),
        list(shape),
        bits,
        Parameter("scales", (scale_type, scale_shape), scales),
        axis,
        block,
    ]
    if zero:
        zeros = np.random.randint(
            lowest, lowest + (1 << bits), [1] if zero == "one" else scale_shape
        )
        zeros = zeros + 0.5 if zero == "real" else zeros
        zero_type = scale_type if zero == "real" else byte_type
        inputs.append(Parameter("zero_points", (zero_type, list(zeros.shape)), zeros))
        integers = integers - (zeros if zero == "one" else spread(zeros, shape, axis, block))
    return inputs, integers * spread(scales, shape, axis, block)


def alone(name, result_type, *arguments, **options):
    inputs, reals = weights(*arguments, **options)
    output = Output("output", (result_type, list(reals.shape)))
    model = Model().Operation("DEQUANTIZE_BLOCKS", *inputs).To(output)
    example = Example({output: reals.astype(REALS[result_type])}, model=model, name=name)
    example.AddVariations(("as_input", [inputs[0]]), includeDefault=False)


alone("by_tensor", F32, [3, 5], 4, True, axis=None)
alone("by_channel", F32, [2, 3, 5], 8, False, axis=1, zero="each")
alone("by_last_channel", F16, [3, 7], 2, True, axis=-1, scale_type=F16)
alone("by_block", F32, [3, 40], 4, False, axis=1, block=16, zero="one", row_bytes=24)
alone("by_block_of_rows", F32, [5, 3], 2, False, block=2, zero="real", scale_type=F16)


def read_by(name, operation, given, arrange, answer, *arguments, **options):
    inputs, reals = weights(*arguments, **options)
    given_type = "TENSOR_INT32" if operation == "GATHER" else F32
    x, w = Input("x", (given_type, list(given.shape))), Internal("w", (F32, list(reals.shape)))
    expected = answer(given, reals)
    y = Output("y", (F32, list(expected.shape)))
    model = Model().AllowExtensions().Operation("DEQUANTIZE_BLOCKS", *inputs).To(w)
    model.Operation(operation, *arrange(x, w)).To(y)
    Example({x: given, y: expected}, model=model, name=name)


def eighths(*shape):
    """With scales that are powers of two apart, every sum is exact in any order."""
    return np.random.randint(-8, 9, shape) / 8


def with_bias(x, w):
    return x, w, Parameter("bias", (F32, [19]), np.arange(19))


for bits, rows in ((8, 1), (4, 1), (4, 9), (2, 3)):
    read_by(
        f"fully_connected_{bits}_bits_{rows}_rows",
        "FULLY_CONNECTED",
        eighths(rows, 72),
        lambda x, w: (*with_bias(x, w), 0),
        lambda x, w: x @ w.T + np.arange(19),
        *([19, 72], bits, bits == 8, 1, 32, "each", F16),
    )
read_by(
    "batch_matmul",
    "BATCH_MATMUL",
    eighths(2, 3, 21),
    lambda x, w: (x, w, False, False),
    np.matmul,
    *([1, 21, 10], 8, True, 2),
)
read_by(
    "convolution",
    "CONV_2D",
    eighths(1, 3, 3, 6),
    lambda x, w: (*with_bias(x, w), 2, 1, 1, 0),
    lambda x, w: (np.einsum("byxc,oyxc->bo", x, w) + np.arange(19)).reshape(1, 1, 1, 19),
    *([19, 3, 3, 6], 4, True),
)
read_by(
    "gather",
    "GATHER",
    np.array([4, 0, 4, 10]),
    lambda x, w: (w, 0, x),
    lambda x, w: w[x],
    *([11, 64], 4, False, 1, 32, "one"),
)
