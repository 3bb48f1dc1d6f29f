from nnapi_testgen.answers import (
    FILTER_TYPES,
    NONE,
    RELU,
    RELU1,
    SAME,
    VALID,
    Samples,
    apply,
    example,
)

draw = Samples(7)

# The input's shape, the filter's, and the remaining inputs.
FORMS = {
    "same": ([1, 4, 5, 6], [15, 3, 3, 2], [SAME, 1, 1, 3, RELU, False]),
    "explicit": ([2, 5, 4, 10], [6, 2, 3, 5], [1, 2, 0, 1, 2, 1, 2, NONE, False]),
    "explicit_above": ([1, 4, 5, 4], [4, 3, 2, 2], [0, 1, 2, 0, 1, 2, 2, NONE, False]),
    "nchw_group_per_channel": ([2, 4, 5, 3], [8, 2, 2, 1], [VALID, 1, 2, 4, RELU1, True]),
}

for form, (shape, filter_shape, parameters) in FORMS.items():
    for type_, filter_type in FILTER_TYPES:
        x, weights = draw.tensor(type_, shape), draw.filter(filter_type, filter_shape)
        example(form, apply("GROUPED_CONV_2D", x, weights, draw.bias(x, weights), *parameters))
