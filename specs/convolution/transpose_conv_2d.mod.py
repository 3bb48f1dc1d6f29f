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

draw = Samples(8)

# The input's shape, the filter's, and the remaining inputs.
FORMS = {
    "same": ([1, 3, 2, 5], [7, 3, 3, 5], [[1, 6, 4, 7], SAME, 2, 2, NONE, False]),
    "same_odd_output": ([2, 3, 3, 2], [3, 4, 2, 2], [[2, 5, 7, 3], SAME, 3, 2, RELU, False]),
    "valid_with_spare_row": ([1, 2, 3, 3], [2, 3, 2, 3], [[1, 6, 4, 2], VALID, 1, 2, RELU1, False]),
    "stride_past_filter": ([1, 2, 3, 4], [3, 2, 1, 4], [[1, 6, 9, 3], SAME, 3, 3, NONE, False]),
    "explicit": ([1, 3, 4, 3], [17, 3, 4, 3], [2, 1, 0, 2, 1, 2, RELU6, False]),
    "explicit_above": ([1, 4, 3, 2], [3, 4, 3, 2], [0, 1, 2, 0, 2, 1, NONE, False]),
    "nchw": ([2, 3, 2, 4], [2, 2, 3, 3], [[2, 2, 4, 4], SAME, 1, 2, NONE, True]),
}

for form, (shape, filter_shape, parameters) in FORMS.items():
    for type_, filter_type in FILTER_TYPES:
        x, weights = draw.tensor(type_, shape), draw.filter(filter_type, filter_shape)
        example(form, apply("TRANSPOSE_CONV_2D", x, weights, draw.bias(x, weights), *parameters))

# Worked by hand: the copies [1, 10, 100] and [2, 20, 200] overlap by one, and SAME cuts the end.
x = Input("x", ("TENSOR_FLOAT32", [1, 1, 2, 1]))
weights = Parameter("weights", ("TENSOR_FLOAT32", [1, 1, 3, 1]), [1, 10, 100])
bias = Parameter("bias", ("TENSOR_FLOAT32", [1]), [0])
nchw = BoolScalar("nchw", False)
y = Output("y", ("TENSOR_FLOAT32", [1, 1, 4, 1]))
Model("overlap").Operation(
    "TRANSPOSE_CONV_2D", x, weights, bias, [1, 1, 4, 1], SAME, 2, 1, NONE, nchw
).To(y)
Example({x: [1, 2], y: [1, 10, 102, 20]}).AddVariations("relaxed", "float16")
