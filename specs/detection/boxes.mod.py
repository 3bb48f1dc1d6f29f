from nnapi_testgen.answers import (
    F32,
    FLOATS,
    I32,
    QUANT8,
    S16,
    U16,
    Encoding,
    Samples,
    apply,
    apply_all,
    example,
    tensor,
)

draw = Samples(27)
HARD, LINEAR, GAUSSIAN = 0, 1, 2


def crowded_boxes(encoding, count, classes=1):
    corners = draw.random.uniform(0, 4, [count, classes, 2])
    boxes = np.concatenate([corners, corners + draw.random.uniform(3, 7, corners.shape)], 2)
    return tensor(encoding, boxes.reshape(count, -1))


def scores(type_, shape):
    """No two are equal, so there is one right order."""
    return draw.distinct(
        Encoding(type_, 1 / 128, 3) if type_ in QUANT8 else Encoding(type_), shape, 1 / 128
    )


for type_ in FLOATS + QUANT8:
    coordinates = Encoding(type_) if type_ in FLOATS else Encoding(U16, 0.125)
    image_sizes = tensor(coordinates, [[9, 12], [14, 8], [10, 10]])

    inputs = crowded_boxes(coordinates, 5), draw.tensor(type_, [5, 8], -0.6, 0.6)
    inputs += tensor(I32, [0, 0, 1, 2, 2]), image_sizes
    example("transform", apply("AXIS_ALIGNED_BBOX_TRANSFORM", *inputs, to=coordinates))

    kernels = {"hard": (-1, HARD), "linear": (7, LINEAR), "gaussian": (-1, GAUSSIAN)}
    for form, (limit, kernel) in kernels.items():
        inputs = scores(type_, [13, 5]), crowded_boxes(coordinates, 13, 5)
        inputs += (tensor(I32, [0] * 8 + [2] * 5), 0.05, limit, kernel, 0.3, 0.5, 0.04)
        best, boxes, *labels = apply_all("BOX_WITH_NMS_LIMIT", *inputs, to=[None, coordinates])
        example(f"suppress_{form}", best, boxes, *labels)

    anchors = tensor(
        coordinates if type_ in FLOATS else Encoding(S16, 0.125), [[-1, -2, 3, 4], [-2, 0, 5, 3]]
    )
    for form, (nchw, before, after) in {"nhwc": (False, 9, 4), "nchw": (True, -1, 0)}.items():
        inputs = (
            scores(type_, [3, 2, 3, 2]),
            draw.tensor(type_, [3, 8, 3, 2] if nchw else [3, 2, 3, 8], -0.5, 0.5),
        )
        inputs += (anchors, image_sizes, 3.0, 2.0, before, after, 0.6, 2.5, nchw)
        best, boxes, images = apply_all("GENERATE_PROPOSALS", *inputs, to=[None, coordinates])
        example(f"proposals_{form}", best, boxes, images)

for type_ in FLOATS:
    anchors = tensor(type_, draw.random.uniform([0, 0, 1, 1], [2, 2, 2, 2], [11, 4])).as_constant()
    # Regular or fast, the most detections, classes for each box, and boxes for each class.
    forms = {"regular": (True, 5, 1, 2), "fast": (False, 4, 1, 1), "few": (False, 12, 1, 1)}
    for form, limits in forms.items():
        inputs = scores(type_, [2, 11, 4]), draw.tensor(type_, [2, 11, 5]), anchors
        inputs += (
            10.0,
            8.0,
            5.0,
            4.0,
            *limits,
            0.3,
            0.3 if form == "few" else 0.45,
            form == "fast",
        )
        best, boxes, *integers = apply_all("DETECTION_POSTPROCESSING", *inputs)
        example(f"postprocess_{form}", best, boxes, *integers)

anchors = tensor(F32, draw.random.uniform([0, 0, 1, 1], [2, 2, 2, 2], [11, 4])).as_constant()
inputs = scores(F32, [2, 11, 4]), draw.tensor(F32, [2, 11, 5]), anchors
inputs += (10.0, 8.0, 5.0, 4.0, False, 3, 2, 1, 0.3, 0.3, False, True)
example("postprocess_by_box", *apply_all("DETECTION_POSTPROCESSING", *inputs), extended=True)
