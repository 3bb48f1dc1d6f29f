from nnapi_testgen.answers import F32, FLOATS, I32, QUANT8, Samples, apply, example, refused

draw = Samples(18)
REFLECT, SYMMETRIC = 0, 1

for type_ in FLOATS + QUANT8:
    image = draw.tensor(type_, [1, 2, 3, 5])
    example("pad_image", apply("PAD", image, [[0, 0], [1, 2], [2, 0], [0, 0]]))
    example("pad_every_axis", apply("PAD", draw.tensor(type_, [2, 1, 3]), [[1, 0], [0, 2], [3, 1]]))
    value = -1.25 if type_ in FLOATS else 77
    example("pad_with_value", apply("PAD_V2", image, [[0, 1], [0, 0], [1, 1], [2, 0]], value))

for type_ in (*FLOATS, *QUANT8, I32):
    x = draw.tensor(type_, [1, 2, 1, 3, 4])
    example("reflect", apply("MIRROR_PAD", x, [[0, 0], [1, 0], [0, 0], [0, 2], [3, 1]], REFLECT))
    example(
        "symmetric", apply("MIRROR_PAD", draw.tensor(type_, [2, 3]), [[2, 1], [0, 3]], SYMMETRIC)
    )

x = draw.tensor(F32, [3])
refused("negative_padding", "PAD", x, [[-1, 1]], result=x)
refused("reflect_too_far", "MIRROR_PAD", x, [[3, 0]], REFLECT, result=draw.tensor(F32, [6]))
