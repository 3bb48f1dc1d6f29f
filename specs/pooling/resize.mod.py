from nnapi_testgen.answers import F32, FLOATS, QUANT8, Samples, apply, example, refused

draw = Samples(11)

# The input's shape, then width, height, NCHW, align corners and half-pixel centres.
FORMS = {
    "up": ([1, 3, 2, 9], [5, 7, False]),
    "down": ([2, 7, 8, 2], [3, 4, False, False]),
    "corners": ([1, 3, 5, 3], [4, 5, False, True, False]),
    "corners_of_one": ([1, 4, 3, 2], [1, 1, False, True]),
    "half_pixel": ([1, 3, 4, 2], [7, 5, False, False, True]),
    "nchw_by_scale": ([2, 3, 5, 3], [2.5, 0.75, True]),
}

for name in ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"):
    for type_ in FLOATS + QUANT8:
        for form, (shape, parameters) in FORMS.items():
            example(f"{name}_{form}", apply(name, draw.tensor(type_, shape), *parameters))
    x = draw.tensor(F32, [1, 2, 2, 1])
    refused(f"{name}_with_both_alignments", name, x, 2, 2, False, True, True, result=x)

example("bilinear_without_layout", apply("RESIZE_BILINEAR", draw.tensor(F32, [1, 1, 3, 2]), 4, 2))
