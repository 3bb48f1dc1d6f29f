from nnapi_testgen.answers import (
    FILTER_TYPES,
    NONE,
    RELU,
    RELU1,
    RELU6,
    SAME,
    VALID,
    Samples,
    apply,
    example,
)

draw = Samples(6)

# The input's shape, the filter's, and the remaining inputs.
FORMS = {
    "same": ([1, 4, 3, 35], [1, 3, 3, 35], [SAME, 1, 1, 1, RELU6]),
    "strided": ([2, 6, 5, 9], [1, 5, 5, 9], [SAME, 2, 2, 1, NONE, False]),
    "multiplier": ([1, 4, 5, 3], [1, 2, 3, 9], [VALID, 1, 2, 3, RELU]),
    "explicit_dilated": ([1, 6, 7, 5], [1, 3, 2, 5], [0, 2, 3, 1, 2, 1, 1, RELU1, False, 3, 2]),
    "explicit": ([1, 4, 5, 3], [1, 3, 3, 6], [2, 1, 0, 2, 1, 2, 2, NONE]),
    "nchw_dilated": ([2, 2, 5, 6], [1, 2, 3, 4], [SAME, 1, 1, 2, NONE, True, 2, 1]),
}

for form, (shape, filter_shape, parameters) in FORMS.items():
    for type_, filter_type in FILTER_TYPES:
        x, weights = draw.tensor(type_, shape, -3, 4), draw.filter(filter_type, filter_shape, 3)
        example(form, apply("DEPTHWISE_CONV_2D", x, weights, draw.bias(x, weights, 3), *parameters))
