# The whole operations that pick, place, order and draw elements.
import numpy as np
from nnapi_testgen.answers import (
    BOOL8,
    F16,
    F32,
    I32,
    I64,
    S8,
    S8_CHANNELS,
    U8,
    U8_CHANNELS,
    Samples,
    apply,
    declare,
    declare_all,
    example,
    refused,
    tensor,
)

draw = Samples(63)
CHECKED, FROM_END, CLAMPED, SKIPPED = range(4)
REPLACE, ADD, MULTIPLY, MAXIMUM, MINIMUM = range(5)


def check(label, *outputs):
    example(label, *outputs, extended=True).ExpectExactIntegers().DisableLifeTimeVariation()


def like(name, x, *inputs, answer):
    return declare(name, x, *inputs, result=tensor(x.encoding, answer))


def ends(indexes, mode, size):
    """Where each index leads, with `size` for one that is skipped."""
    if mode == SKIPPED:
        return np.where((indexes < 0) | (indexes >= size), size, indexes)
    return np.clip(indexes, -size, size - 1) % size


INDEXES = {
    CHECKED: [[3, 0, 3], [1, 2, 0]],
    FROM_END: [[-1, 0, 3], [-4, 2, -3]],
    CLAMPED: [[4, -1, 2**40], [-5, 1, -(2**63)]],
    SKIPPED: [[4, -1, 2], [2**32, 1, 1]],
}
COMBINATIONS = {ADD: np.add, MULTIPLY: np.multiply, MAXIMUM: np.maximum, MINIMUM: np.minimum}

for mode, listed in INDEXES.items():
    indexes, at, rows = tensor(I64, listed), ends(np.array(listed), mode, 4), np.c_[:2]
    pairs = tensor(I64, indexes.stored[..., None])
    for type_ in (F32, U8):
        x = draw.tensor(type_, [2, 4])
        wide = np.pad(x.real, [(0, 0), (0, 1)])
        check(
            f"gathers_{mode}",
            like("GATHER", x, 1, indexes, 0, mode, answer=wide[:, at]),
            like("GATHER", x, -1, indexes, 1, mode, answer=wide[rows, at]),
            like("GATHER_ND", x, pairs, 1, mode, answer=wide[rows, at]),
            like("GATHER_ELEMENTS", x, 1, indexes, mode, answer=wide[rows, at]),
        )
    for type_ in (F32, I64):
        x, updates = draw.tensor(type_, [2, 4]), draw.tensor(type_, [2, 3])
        full = tensor(I64, np.stack(np.broadcast_arrays(rows, indexes.stored), -1))
        outputs = []
        for code in (REPLACE, *COMBINATIONS):
            wide = np.pad(x.real, [(0, 0), (0, 1)])
            if code == REPLACE:
                wide[rows, at] = updates.real
            else:
                COMBINATIONS[code].at(wide, (rows, at), updates.real)
            outputs += [
                like("SCATTER_ELEMENTS", x, 1, indexes, updates, code, mode, answer=wide[:, :4]),
                like("SCATTER_ND", x, full, updates, code, mode, answer=wide[:, :4]),
            ]
        check(f"scatters_{mode}", *outputs)

x, indexes = draw.tensor(F16, [3, 4, 5]), draw.indexes([2, 6, 3], 4)
picked = np.take_along_axis(x.real[:2, :, :3], indexes.stored, 1)
check("gather_from_a_corner", like("GATHER_ELEMENTS", x, 1, indexes, answer=picked))
picked = np.stack([x.real[i][:, row] for i, row in enumerate([[4, 0], [1, 1], [2, 3]])])
check("gather_past_batches", like("GATHER", x, 2, [[4, 0], [1, 1], [2, 3]], 1, answer=picked))

x, one = tensor(F32, [1, 2, 3]), tensor(F32, [9])
for label, index, mode in [("negative", -1, CHECKED), ("low", -4, FROM_END), ("high", 3, FROM_END)]:
    refused(f"gather_{label}", "GATHER_ELEMENTS", x, 0, tensor(I32, [index]), mode, result=one)
    refused(f"scatter_{label}", "SCATTER_ELEMENTS", x, 0, [index], one, ADD, mode, result=x)
refused("gather_in_no_mode", "GATHER_ELEMENTS", x, 0, [0], 4, result=one)
refused("update_that_is_too_long", "UPDATE_SLICE", one, x, [0], result=one)

for type_, starts in [(F32, [1, 1, 2]), (S8, [-3, 9, 0]), (BOOL8, [2**40, 0, 4])]:
    x = draw.tensor(type_, [3, 4, 5])
    update, updated = draw.tensor(x.encoding, [1, 2, 3]), x.real.copy()
    i, j, k = np.clip(starts, 0, 2)
    updated[i : i + 1, j : j + 2, k : k + 3] = update.real
    check("update", like("UPDATE_SLICE", x, update, tensor(I64, starts), answer=updated))

for type_ in (F32, F16, I32):
    x = draw.tensor(type_, [2, 5, 3])
    forwards, backwards = x.real.cumsum(1), x.real[:, ::-1].cumsum(1)[:, ::-1]
    check(
        "running_totals",
        like("CUMSUM", x, -1, answer=x.real.cumsum(2)),
        like("CUMSUM", x, 1, True, answer=forwards - x.real),
        like("CUMSUM", x, 1, False, True, answer=backwards),
        like("CUMSUM", x, 1, True, True, answer=backwards - x.real),
    )
    check(
        "triangles",
        *(
            like("TRIANGULAR", x, upper, diagonal, answer=keep(x.real, diagonal))
            for upper, keep in ((True, np.triu), (False, np.tril))
            for diagonal in (-7, -2, 0, 1, 7)
        ),
    )
    widths = [[0, 1], [11, 2], [1, 7]]
    filled = np.pad(x.real, widths, constant_values=7)
    check(
        "borders",
        like("PAD_V2", x, widths, tensor(type_, [7]), answer=filled),
        declare("FILL", [2, 3], tensor(type_, [7]), result=tensor(type_, np.full([2, 3], 7))),
        *(
            like("MIRROR_PAD", x, widths, code, answer=np.pad(x.real, widths, mode))
            for code, mode in enumerate(("reflect", "symmetric", "edge", "wrap"))
        ),
    )

TIED = np.array([[3, 1, 3, 0, 1, 2], [2, 2, 0, 2, 0, 1]])
for x in (tensor(F32, TIED), tensor(I64, TIED * (2**61 + 1) - 2**62), tensor(I64, TIED + 2**60)):
    outputs = []
    for k, axis, smallest in [(4, 1, False), (3, -1, True), (1, 0, False)]:
        order = np.argsort(x.real if smallest else -x.real, axis, "stable").take(range(k), axis)
        results = [tensor(x.type, np.take_along_axis(x.real, order, axis)), tensor(I64, order)]
        outputs += declare_all("TOPK", x, k, axis, smallest, results=results)
    for name, search in (("ARGMAX", np.argmax), ("ARGMIN", np.argmin)):
        last = tensor(I32, 5 - search(x.real[:, ::-1], 1))
        outputs.append(declare(name, x, 1, True, result=last))
    check(f"ties_from_{int(x.real.max()) % 97}", *outputs)

x = tensor(F32, [2, np.nan, -np.inf, np.inf])
for smallest, order in ((False, [1, 3, 0]), (True, [2, 0, 3])):
    results = [tensor(F32, x.real[order]), tensor(I32, order)]
    k = declare("TO_SCALAR", tensor(I32, [3]), result=tensor("INT32", 3))
    check(f"nan_is_largest_{smallest}", *declare_all("TOPK", x, k, 0, smallest, results=results))

for x in (tensor(F32, [4, 0, 4, -0.0, 7, 4]), tensor(I64, np.array([4, 0, 4, 0, 7, 4]) + 2**60)):
    lists = [tensor(I32, [0, 1, 0, 1, 2, 0]), tensor(I64, [0, 1, 4]), tensor(I32, [3, 2, 1])]
    results = [tensor(x.type, x.real[[0, 1, 4]]), *lists]
    check("unique", *declare_all("UNIQUE", x, results=results))

for type_ in (S8_CHANNELS, U8_CHANNELS):
    weights = draw.filter(type_, [4, 3, 5], 1)
    x = tensor(F32, weights.real * 1.2)
    quantized = declare("QUANTIZE", x, result=tensor(weights.encoding, x.real))
    check("quantize_channels", apply("DEQUANTIZE", quantized))

# Draws differ from run to run, so these ask only whether their first two moments are about right.
for name, moments in (("RANDOM_UNIFORM", [1 / 2, 1 / 3]), ("RANDOM_NORMAL", [0, 1])):
    for seeds in ([0, 0], [5, 6]):
        drawn = declare(name, [1, 20000], seeds, result=tensor(F32, np.zeros([1, 20000])))
        means = apply("MEAN", apply("POW", drawn, tensor(F32, [[1], [2]])), [1], 0)
        errors = apply("ABS", apply("SUB", means, tensor(F32, moments), 0))
        reach = tensor(F32, [0.1 if name == "RANDOM_NORMAL" else 0.02])
        check(f"{name}_{seeds[0]}", declare("LESS", errors, reach, result=tensor(BOOL8, [1, 1])))
