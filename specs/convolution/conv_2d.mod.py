from nnapi_testgen.answers import (
    F32,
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
    refused,
)

draw = Samples(5)

# The input's shape, the filter's, and the remaining inputs.
FORMS = {
    "pointwise": ([1, 3, 5, 17], [19, 1, 1, 17], [VALID, 1, 1, NONE]),
    "same": ([2, 5, 4, 3], [9, 3, 3, 3], [SAME, 1, 1, RELU]),
    "same_even_filter": ([1, 6, 7, 2], [3, 2, 4, 2], [SAME, 2, 1, RELU1, False]),
    "explicit": ([1, 5, 6, 5], [7, 3, 2, 5], [2, 0, 1, 3, 1, 2, RELU6]),
    "dilated": ([1, 7, 9, 3], [5, 3, 2, 3], [SAME, 1, 2, NONE, False, 3, 2]),
    "stride_past_filter": ([1, 9, 8, 4], [2, 2, 1, 4], [SAME, 3, 4, NONE]),
    "filter_past_image": ([1, 2, 1, 3], [4, 5, 3, 3], [SAME, 1, 1, NONE]),
    "nchw": ([2, 3, 5, 6], [5, 2, 3, 3], [VALID, 2, 1, RELU, True]),
    "nchw_explicit_dilated": ([1, 2, 6, 5], [3, 2, 2, 2], [1, 2, 0, 1, 1, 1, NONE, True, 2, 3]),
}

for form, (shape, filter_shape, parameters) in FORMS.items():
    for type_, filter_type in FILTER_TYPES:
        x, weights = draw.tensor(type_, shape, -3, 4), draw.filter(filter_type, filter_shape)
        example(form, apply("CONV_2D", x, weights, draw.bias(x, weights), *parameters))

x, weights = draw.tensor(F32, [1, 4, 4, 2]), draw.filter(F32, [2, 3, 3, 2])
bias = draw.bias(x, weights)
example("relaxed", apply("CONV_2D", x, weights, bias, SAME, 1, 1, NONE)).AddRelaxed()
refused("zero_stride", "CONV_2D", x, weights, bias, SAME, 0, 1, NONE, result=x)
refused("unknown_padding", "CONV_2D", x, weights, bias, 3, 1, 1, NONE, result=x)
deeper = draw.filter(F32, [2, 3, 3, 3])
refused("filter_of_another_depth", "CONV_2D", x, deeper, bias, SAME, 1, 1, NONE, result=x)
