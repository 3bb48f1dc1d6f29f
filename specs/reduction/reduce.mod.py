from nnapi_testgen.answers import (
    BOOL8,
    F16,
    F32,
    FLOATS,
    QUANT8,
    Samples,
    apply,
    example,
    refused,
    tensor,
)

draw = Samples(12)

# The input's shape, the axes and keep_dims.
FORMS = {
    "spatial": ([2, 3, 2, 19], [1, 2], True),
    "last": ([3, 9], [-1], False),
    "apart_and_repeated": ([2, 3, 4], [2, 0, -1], False),
    "everything": ([2, 1, 3], [0, 1, 2], False),
}
TYPES = {
    "REDUCE_SUM": FLOATS,
    "REDUCE_PROD": FLOATS,
    "REDUCE_MAX": FLOATS + QUANT8,
    "REDUCE_MIN": FLOATS + QUANT8,
}

for form, (shape, axes, keep) in FORMS.items():
    for name, types in TYPES.items():
        for type_ in types:
            example(f"{name}_{form}", apply(name, draw.tensor(type_, shape), axes, keep))
    for type_ in FLOATS + QUANT8:
        example(f"mean_{form}", apply("MEAN", draw.tensor(type_, shape), axes, int(keep)))
    rare = draw.random.random(shape) < 0.12
    example(f"reduce_any_{form}", apply("REDUCE_ANY", tensor(BOOL8, rare), axes, keep))
    example(f"reduce_all_{form}", apply("REDUCE_ALL", tensor(BOOL8, ~rare), axes, keep))

# The sum of these 70,528 ones is beyond FP16, and would stall at 2,048 if it were kept in FP16.
ones = apply("TILE", tensor(F16, [[1]]), [232, 304])
example("mean_of_many", apply("MEAN", ones, [0, 1], 0))

x = draw.tensor(F32, [2, 3])
refused("axis_out_of_range", "REDUCE_SUM", x, [2], True, result=x)
