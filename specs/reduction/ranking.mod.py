from nnapi_testgen.answers import (
    F32,
    FLOATS,
    I32,
    QUANT8,
    Samples,
    apply,
    apply_all,
    example,
    refused,
    tensor,
)

draw = Samples(13)

for type_ in (*FLOATS, *QUANT8, I32):
    for form, (shape, axis) in {
        "vector": ([71], 0),
        "last": ([5, 21], -1),
        "middle": ([2, 1, 7, 1, 3], 2),
    }.items():
        for name in ("ARGMAX", "ARGMIN"):
            example(f"{name}_{form}", apply(name, draw.tensor(type_, shape), axis))
    for k in (1, 4, 13):
        values, indexes = apply_all("TOPK_V2", draw.tensor(type_, [2, 3, 13]), k)
        example(f"top_{k}", values, indexes)

ties = tensor(F32, [[3, 7, -1, 7, -1, 7], [2, 2, 2, 2, 2, 2]])
for name in ("ARGMAX", "ARGMIN"):
    example(f"{name}_takes_the_first_of_equals", apply(name, ties, 1))
values, indexes = apply_all("TOPK_V2", ties, 4)
example("top_takes_the_last_of_equals", values, indexes)
refused("axis_out_of_range", "ARGMAX", ties, 2, result=tensor(I32, [0, 0]))
