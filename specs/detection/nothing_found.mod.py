# When no box passes the threshold, tensors with no batches flow through the rest of a detector.
from nnapi_testgen.answers import (
    FLOATS,
    I32,
    NONE,
    QUANT8,
    SAME,
    U16,
    Encoding,
    Samples,
    apply,
    apply_all,
    example,
    tensor,
)

draw = Samples(28)

for type_ in FLOATS + QUANT8:
    coordinates = Encoding(type_) if type_ in FLOATS else Encoding(U16, 0.125)
    inputs = draw.tensor(type_, [1, 2], 0, 0.5), tensor(coordinates, [[1, 1, 3, 3, 0, 0, 2, 2]])
    inputs += (tensor(I32, [0]), 0.9, -1, 0, 0.4, 1.0, 0.3)
    best, boxes, labels, images = apply_all("BOX_WITH_NMS_LIMIT", *inputs, to=[None, coordinates])
    features = draw.tensor(type_, [1, 4, 4, 3])
    x = apply("ROI_ALIGN", features, boxes, images, 2, 2, 1.0, 1.0, 2, 2, False)

    weights = draw.filter(type_, [5, 1, 1, 3])
    results = {
        "convolution": apply("CONV_2D", x, weights, draw.bias(x, weights), SAME, 1, 1, NONE),
        "pool": apply("MAX_POOL_2D", x, SAME, 1, 1, 2, 2, NONE),
        "resize": apply("RESIZE_BILINEAR", x, 3, 3, False),
        "add": apply("ADD", x, draw.tensor(type_, [2, 3]), NONE),
        "softmax": apply("SOFTMAX", x, 1.0),
        "concatenation": apply("CONCATENATION", x, draw.tensor(x.encoding, [1, 2, 2, 3]), 0),
    }
    for name, y in results.items():
        example(name, best, labels, y)
