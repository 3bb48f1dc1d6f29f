"""Box 1 is box 0 with its corners swapped, box 2 overlaps them by just a half; box 3 is apart."""

BOXES = [[0, 0, 2, 2], [2, 2, 0, 0], [0, 0, 2, 1], [5, 5, 6, 6]]
SCORES = [[[0.9, 0.8, 0.7, 0.25], [0.1, 0.6, 0.6, 0.7]], [[0.5, 0.5, 0, -1], [0, 0, 0, 0.3]]]


def case(name, parameters, picks):
    boxes = Input("boxes", ("TENSOR_FLOAT32", [2, 4, 4]))
    scores = Input("scores", ("TENSOR_FLOAT32", [2, 2, 4]))
    output = Output("picks", ("TENSOR_INT32", [len(picks), 3]))
    model = Model().Operation("SELECT_BOXES", boxes, scores, *parameters).To(output)
    Example({boxes: [BOXES, BOXES], scores: SCORES, output: picks}, model=model, name=name)


case(
    "at_the_thresholds",
    (9, 0.5, 0.25),
    [[0, 0, 0], [0, 0, 2], [0, 1, 3], [0, 1, 1], [0, 1, 2], [1, 0, 0], [1, 1, 3]],
)
case(
    "any_score",
    (2, 0.25),
    [[0, 0, 0], [0, 0, 3], [0, 1, 3], [0, 1, 1], [1, 0, 0], [1, 0, 3], [1, 1, 3], [1, 1, 0]],
)
