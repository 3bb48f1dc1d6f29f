# A case for each type of the extension operations that their own specs try on a few.
import numpy as np
from nnapi_testgen.answers import (
    BOOL8,
    F32,
    F64,
    I32,
    S8_CHANNELS,
    S16_CHANNELS,
    U8_CHANNELS,
    Samples,
    constant,
    declare,
    declare_all,
    example,
    omitted,
    refused,
    tensor,
)
from nnapi_testgen.targets.signatures import operation_table

draw = Samples(64)
REPLACE, BELOW, ASYMMETRIC = 0, 2, 4


def samples(name, shape):
    for type_ in operation_table()[name]["types"]:
        if type_ in (S8_CHANNELS, U8_CHANNELS, S16_CHANNELS):
            yield draw.filter(type_, shape).as_constant(False)
        else:
            yield draw.tensor(type_, shape)


def check(name, x, *parameters, answer, further=(), is_exact=True):
    """`answer` is encoded as `x` is."""
    outputs = declare_all(name, x, *parameters, results=[tensor(x.encoding, answer), *further])
    made = example(name, *outputs, extended=True).DisableLifeTimeVariation()
    if is_exact:
        made.ExpectExactIntegers()


def check_as(name, *inputs, result):
    example(name, declare(name, *inputs, result=result), extended=True).DisableLifeTimeVariation()


PLACES = np.array([[3, 0], [1, 2], [2, 0]])
for x in samples("GATHER_ELEMENTS", [3, 4]):
    check("GATHER_ELEMENTS", x, 1, PLACES, answer=np.take_along_axis(x.real, PLACES, 1))
for x in samples("SCATTER_ELEMENTS", [3, 4]):
    updates, y = draw.tensor(x.encoding, [3, 2]), x.real.copy()
    np.put_along_axis(y, PLACES, updates.real, 1)
    check("SCATTER_ELEMENTS", x, 1, PLACES, updates, REPLACE, answer=y)
for x in samples("SCATTER_ND", [3, 4]):
    updates, y = draw.tensor(x.encoding, [2, 4]), x.real.copy()
    y[[2, 0]] = updates.real
    check("SCATTER_ND", x, [[2], [0]], updates, REPLACE, answer=y)
for x in samples("UPDATE_SLICE", [3, 4]):
    update, y = draw.tensor(x.encoding, [2, 2]), x.real.copy()
    y[1:, 1:3] = update.real
    check("UPDATE_SLICE", x, update, [1, 1], answer=y)
for x in samples("TRIANGULAR", [3, 4]):
    check("TRIANGULAR", x, True, 1, answer=np.triu(x.real, 1))

for x in samples("NONZERO", [3, 4]):
    sparse = tensor(x.encoding, np.tril(x.real))
    check_as("NONZERO", sparse, result=tensor(I32, np.argwhere(sparse.real)))
for x in samples("TOPK", [2, 9]):
    order = np.argsort(-x.real.astype(float), 1, "stable")[:, :3]
    check("TOPK", x, 3, answer=np.take_along_axis(x.real, order, 1), further=[tensor(I32, order)])
for x in samples("UNIQUE", [4]):
    listed = x.real[[0, 1, 0, 2, 3, 1]].tolist()
    values = list(dict.fromkeys(listed))
    lists = map(values.index, listed), map(listed.index, values), map(listed.count, values)
    further = [tensor(I32, list(each)) for each in lists]
    check("UNIQUE", tensor(x.encoding, listed), answer=values, further=further)

for x in samples("BITCAST", [2, 4]):
    parts = x.stored.view(np.uint8).reshape(2, 4, -1)
    result = tensor("TENSOR_UINT8", parts.squeeze())
    if x.type == BOOL8 or x.encoding.axis is not None:
        refused("bitcast", "BITCAST", x, result=result)
    else:
        check_as("BITCAST", x, result=result)
for x in samples("TO_SCALAR", [1]):
    scalar = "BOOL" if x.type == BOOL8 else x.type.removeprefix("TENSOR_")
    check_as("TO_SCALAR", x, result=tensor(scalar, x.real[0]))
for x in samples("RANGE", [1]):
    check("RANGE", *(tensor(x.type, [each]) for each in (2, 10, 3)), answer=[2, 5, 8])
for x in samples("CUMSUM", [19, 2]):
    halves = tensor(x.encoding, x.real / 2)
    check("CUMSUM", halves, 1, answer=halves.real.cumsum(1), is_exact=False)
for x in samples("DEQUANTIZE_LINEAR", [2, 5]):
    factors = tensor(F32, [[0.5], [0.25]]), tensor(x.type, [[3], [40]])
    real = (x.real - factors[1].real) * factors[0].real
    check_as("DEQUANTIZE_LINEAR", x, *factors, result=tensor(F32, real))

for x in samples("RESIZE", [3, 4]):
    check("RESIZE", x, [1], [8], omitted(F32), BELOW, ASYMMETRIC, answer=x.real.repeat(2, 1))
for name, last, combine in (
    ("MAX_POOL", False, np.max),
    ("AVERAGE_POOL", False, np.mean),
    ("NORM_POOL", constant("FLOAT32", 2), np.linalg.norm),
):
    for x in samples(name, [1, 4, 27]):
        window = [3], True, [3], [1], [0], [0], 0, 0, omitted(I32), last
        y = combine(x.real.reshape(1, 4, 9, 3), axis=3)
        check(name, x, *window, answer=y, is_exact=name == "MAX_POOL")

x, gamma, beta = (draw.tensor(F64, shape) for shape in ([3, 7], [7], [7]))
for name, centre in (("LAYER_NORMALIZATION", x.real.mean(1)[:, None]), ("RMS_NORMALIZATION", 0)):
    y = x.real - centre
    y = y / np.sqrt((y * y).mean(1, keepdims=True) + 0.25) * gamma.real + beta.real
    check(name, x, gamma, beta, [1], 0.25, answer=y)
check("ATAN2", gamma, beta, answer=np.arctan2(gamma.real, beta.real))
