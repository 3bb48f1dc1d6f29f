from nnapi_testgen.answers import (
    F32,
    FLOATS,
    I32,
    QUANT8,
    Samples,
    apply,
    example,
    omitted,
    refused,
)

draw = Samples(19)

for type_ in FLOATS + QUANT8:
    x = draw.tensor(type_, [2, 3, 2, 6])
    example("transpose_to_nchw", apply("TRANSPOSE", x, [0, 3, 1, 2]))
    example("transpose_outer", apply("TRANSPOSE", x, [2, 0, 1, 3]))
    example("transpose_by_default", apply("TRANSPOSE", draw.tensor(type_, [17, 9]), omitted(I32)))
    example("shuffle_last", apply("CHANNEL_SHUFFLE", x, 2, -1))
    example("shuffle_first", apply("CHANNEL_SHUFFLE", draw.tensor(type_, [12, 3]), 4, 0))
    for form, layout in {"nhwc": [], "nchw": [True]}.items():
        x = draw.tensor(type_, [2, 8, 2, 4])
        example(f"depth_to_space_{form}", apply("DEPTH_TO_SPACE", x, 2, *layout))
        example(f"space_to_depth_{form}", apply("SPACE_TO_DEPTH", x, 2, *layout))
        x = draw.tensor(type_, [1, 18, 3, 9])
        for name in ("DEPTH_TO_SPACE", "SPACE_TO_DEPTH"):
            example(f"{name}_by_three_{form}", apply(name, x, 3, bool(layout)))
        x = draw.tensor(type_, [12, 2, 1, 3])
        example(f"batch_to_space_{form}", apply("BATCH_TO_SPACE_ND", x, [2, 3], *layout))
        x = draw.tensor(type_, [2, 3, 3, 3])
        y = apply("SPACE_TO_BATCH_ND", x, [2, 3], [[1, 0], [1, 2]], *layout)
        example(f"space_to_batch_{form}", y)
    x = draw.tensor(type_, [3, 2, 3, 2])
    y = apply("SPACE_TO_BATCH_ND", x, [3, 1], [[0, 1], [2, 0]], False)
    example("batches_with_a_false_flag", y, apply("BATCH_TO_SPACE_ND", x, [3, 1], False))

for type_ in (*FLOATS, *QUANT8, I32):
    example("reverse_last", apply("REVERSE", draw.tensor(type_, [2, 19]), [1]))
    example("reverse_rank_8", apply("REVERSE", draw.tensor(type_, [1, 2, 1, 3, 1, 2, 1, 2]), [3]))

x = draw.tensor(F32, [2, 2])
refused("repeated_axis", "TRANSPOSE", x, [1, 1], result=x)
refused("groups_that_do_not_divide", "CHANNEL_SHUFFLE", x, 3, 1, result=x)
