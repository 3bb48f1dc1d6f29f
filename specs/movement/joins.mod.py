from nnapi_testgen.answers import F32, FLOATS, I32, QUANT8, Samples, apply, example, refused

draw = Samples(17)

for type_ in (*FLOATS, *QUANT8, I32):
    x = draw.tensor(type_, [2, 3, 5])
    others = [draw.tensor(x.encoding, x.shape) for _ in range(2)]
    example("pack_one", apply("PACK", 0, x))
    example("pack_inner", apply("PACK", 1, x, *others))
    example("pack_last", apply("PACK", 3, x, others[0].as_constant()))
    example("tile", apply("TILE", draw.tensor(type_, [2, 1, 1, 3, 2]), [1, 2, 1, 2, 3]))

for type_ in FLOATS + QUANT8:
    x = draw.tensor(type_, [2, 1, 3, 5])
    example("concatenate_batches", apply("CONCATENATION", x, x, 0))
    # Each quantized part has a scale of its own, and so has the result.
    parts = [draw.tensor(type_, [2, 1, 3, depth], -depth, 3) for depth in (1, 17, 2)]
    example("concatenate_channels", apply("CONCATENATION", *parts, 3, to=type_))
    taller = draw.tensor(x.encoding, [2, 2, 3, 5]).as_constant()
    example("concatenate_rows", apply("CONCATENATION", x, taller, 1))

a, b = draw.tensor(F32, [2, 3]), draw.tensor(F32, [2, 4])
refused("unequal_widths", "CONCATENATION", a, b, 0, result=draw.tensor(F32, [4, 3]))
