import numpy as np
from nnapi_testgen.answers import F32, FLOATS, I32, Samples, declare, example, refused, tensor

draw = Samples(31)

for type_ in FLOATS:
    y, x = draw.tensor(type_, [3, 4]), draw.tensor(type_, [3, 4])
    angles = np.arctan2(y.stored.astype(float), x.stored.astype(float))
    example("atan2", declare("ATAN2", y, x, result=tensor(type_, angles)))

for type_ in (F32, I32):
    bounds = [tensor(type_, [value]) for value in (7, 0, -3)]
    example("range", declare("RANGE", *bounds, result=tensor(type_, [7, 4, 1])))

    x = tensor(type_, [[0, 3, 0], [-1, 0, 2]])
    example("nonzero", declare("NONZERO", x, result=tensor(I32, [[0, 1], [1, 0], [1, 2]])))

    base, rows = tensor(type_, [[1, 1], [2, 2]]), tensor(I32, [[1], [-1], [1]])
    updates = tensor(type_, [[5, -1], [9, 9], [3, 4]])
    second_rows = {
        "replace": [3, 4],
        "add": [10, 5],
        "multiply": [30, -8],
        "maximum": [5, 4],
        "minimum": [2, -1],
    }
    for code, (name, row) in enumerate(second_rows.items()):
        result = tensor(type_, [[1, 1], row])
        example(f"scatter_{name}", declare("SCATTER_ND", base, rows, updates, code, result=result))

refused("scatter_past_the_end", "SCATTER_ND", base, [[2], [0], [0]], updates, 1, result=base)
refused("range_of_no_step", "RANGE", [0], [1], [0], result=tensor(I32, [0]))

# The first two boxes share a third of their union; the second has its corners reversed.
boxes = Input("boxes", ("TENSOR_FLOAT32", [3, 4]))
scores = Input("scores", ("TENSOR_FLOAT32", [3]))
picks = Output("picks", ("TENSOR_INT32", [3]))
kept = Output("kept", ("TENSOR_FLOAT32", [3]))
count = Output("count", ("TENSOR_INT32", [1]))
for name, threshold, sigma, answers in [
    ("hard", 0.3, 0.0, ([1, 2, 0], [0.9, 0.5, 0], [2])),
    ("soft", 1.0, 0.5, ([1, 0, 2], [0.9, 0.8 * np.exp(-1 / 9), 0.5], [3])),
]:
    model = Model(f"suppression_{name}")
    model.Operation("NON_MAX_SUPPRESSION", boxes, scores, [3], [threshold], [0.1], [sigma])
    model.To(picks, kept, count)
    inputs = {boxes: [0, 0, 1, 2, 1, 3, 0, 1, 5, 5, 6, 6], scores: [0.8, 0.9, 0.5]}
    Example(inputs | dict(zip((picks, kept, count), answers, strict=True))).ExpectExactIntegers()
