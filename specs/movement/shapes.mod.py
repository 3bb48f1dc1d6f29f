from nnapi_testgen.answers import (
    BOOL8,
    F32,
    FLOATS,
    I32,
    QUANT8,
    S8_CHANNELS,
    S8_SYMM,
    S16,
    U16,
    Samples,
    apply,
    declare,
    example,
    omitted,
    refused,
    tensor,
)

draw = Samples(15)

for type_ in (*FLOATS, *QUANT8, I32):
    x = draw.tensor(type_, [1, 3, 1, 10])
    example("reshape", apply("RESHAPE", x, [5, 2, 3]))
    example("reshape_inferred", apply("RESHAPE", x, [2, -1, 1, 3]))
    example("expand_dims", apply("EXPAND_DIMS", x, 2))
    example("expand_dims_at_end", apply("EXPAND_DIMS", x, -1))
    if type_ != I32:
        example("squeeze_one", apply("SQUEEZE", x, [2]))
        example("squeeze_all", apply("SQUEEZE", x, omitted(I32)))

example("squeeze_to_one", apply("SQUEEZE", draw.tensor(F32, [1, 1, 1]), [0, 1, 2]))

for scalar in ("FLOAT32", "FLOAT16", "INT32"):
    example("fill", apply("FILL", [2, 1, 3, 1, 3], tensor(scalar, -7.5)))

types = (*FLOATS, *QUANT8, I32, BOOL8, S8_SYMM, S16, U16)
samples = [draw.tensor(type_, [2] * (1 + index % 5)) for index, type_ in enumerate(types)]
for x in (*samples, draw.filter(S8_CHANNELS, [2, 3]).as_constant(False)):
    example("rank", declare("RANK", x, result=tensor("INT32", len(x.shape))))

x = draw.tensor(F32, [2, 3])
refused("reshape_to_another_size", "RESHAPE", x, [2, 4], result=x)
refused("reshape_with_two_unknowns", "RESHAPE", x, [-1, -1], result=x)
refused("squeeze_a_long_axis", "SQUEEZE", x, [0], result=draw.tensor(F32, [3]))
