from nnapi_testgen.answers import (
    FLOATS,
    NONE,
    QUANT8,
    RELU,
    RELU1,
    RELU6,
    SAME,
    VALID,
    Samples,
    apply,
    example,
)

draw = Samples(10)

# The input's shape and the remaining inputs.
FORMS = {
    "same": ([1, 5, 4, 19], [SAME, 2, 2, 3, 3, NONE]),
    "global": ([2, 7, 5, 3], [VALID, 1, 1, 5, 7, RELU, False]),
    "explicit": ([1, 4, 6, 2], [2, 1, 0, 1, 3, 1, 3, 2, RELU1]),
    "stride_past_filter": ([1, 8, 7, 2], [SAME, 4, 3, 1, 2, NONE]),
    "nchw": ([2, 3, 4, 5], [1, 0, 1, 2, 1, 2, 2, 3, RELU6, True]),
}
TYPES = {"AVERAGE_POOL_2D": FLOATS + QUANT8, "MAX_POOL_2D": FLOATS + QUANT8, "L2_POOL_2D": FLOATS}

for name, types in TYPES.items():
    for type_ in types:
        for form, (shape, parameters) in FORMS.items():
            example(f"{name}_{form}", apply(name, draw.tensor(type_, shape, -8, 8), *parameters))

# Padding that counted as zero would win here.
for type_ in FLOATS + QUANT8:
    x = draw.tensor(type_, [1, 3, 3, 2], -9, -1)
    example("max_of_negatives", apply("MAX_POOL_2D", x, SAME, 1, 1, 3, 3, NONE))
