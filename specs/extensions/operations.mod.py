from nnapi_testgen.answers import (
    F32,
    FLOATS,
    I32,
    QUANT8,
    Samples,
    apply,
    example,
    refused,
    tensor,
)

draw = Samples(30)

for type_ in FLOATS + QUANT8:
    x = draw.tensor(type_, [3, 23], -5, 5)
    example("gelu", apply("GELU", x))
    example("gelu_approximate", apply("GELU", x, True))

for type_ in (*FLOATS, *QUANT8, I32):
    x = draw.tensor(type_, [4, 1, 3])
    example("squared_difference", apply("SQUARED_DIFFERENCE", x, draw.tensor(type_, [5, 1])))
    example("broadcast_to", apply("BROADCAST_TO", x, [2, 4, 2, 3]))
    example("gather_elements", apply("GATHER_ND", x, tensor(I32, [[3, 0, 2], [0, 0, 1]])))
    example("gather_slices", apply("GATHER_ND", x, draw.indexes([2, 3, 1], 4)))
    example("shape", apply("SHAPE", x))

for type_ in (*FLOATS, I32):
    dividends, divisors = tensor(type_, [[7], [-7], [6], [-6], [0]]), tensor(type_, [2, -2, 3, -4])
    example("floor_div", apply("FLOOR_DIV", dividends, divisors))

x = draw.tensor(F32, [2, 3])
refused("gather_past_the_end", "GATHER_ND", x, tensor(I32, [[1, 3]]), result=tensor(F32, [0]))
refused("broadcast_of_a_long_axis", "BROADCAST_TO", x, [4, 3], result=draw.tensor(F32, [4, 3]))
