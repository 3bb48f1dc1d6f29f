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
)

draw = Samples(16)

# Begin, end, strides, and the begin, end and shrink masks.
STRIDED = {
    "forward": ([0, 1, 2], [3, 4, 7], [2, 1, 3], 0, 0, 0),
    "backward": ([-1, 3, 6], [0, -5, 1], [-1, -2, -2], 0, 0, 0),
    "masked": ([2, 2, 2], [1, 1, 1], [1, -1, 2], 0b011, 0b110, 0),
    "clamped": ([-9, 0, 99], [99, 2, -99], [1, 1, -3], 0, 0, 0),
    "shrunk": ([1, 0, -2], [2, 4, -1], [1, 1, 1], 0, 0, 0b101),
    "shrunk_to_one": ([2, 3, 4], [3, 4, 5], [1, 1, 1], 0, 0, 0b111),
}

for type_ in (*FLOATS, *QUANT8, I32):
    x = draw.tensor(type_, [2, 1, 4, 3, 6])
    example("slice", apply("SLICE", x, [1, 0, 1, 0, 2], [1, 1, 2, -1, -1]))
    example("split_last", *apply_all("SPLIT", x, -1, 3))
    example("split_inner", *apply_all("SPLIT", x, 2, 2))

for form, parameters in STRIDED.items():
    for type_ in FLOATS + QUANT8:
        example(form, apply("STRIDED_SLICE", draw.tensor(type_, [3, 4, 7]), *parameters))

x = draw.tensor(F32, [4])
refused("slice_past_the_end", "SLICE", x, [1], [4], result=x)
refused("zero_stride", "STRIDED_SLICE", x, [0], [4], [0], 0, 0, 0, result=x)
