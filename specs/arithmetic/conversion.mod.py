from nnapi_testgen.answers import (
    BOOL8,
    F16,
    F32,
    FLOATS,
    I32,
    QUANT8,
    S8,
    S8_CHANNELS,
    S8_SYMM,
    S16,
    U8,
    U16,
    Encoding,
    Samples,
    apply,
    cast,
    example,
    tensor,
)

draw = Samples(4)

for real in FLOATS:
    for type_ in QUANT8:
        # The narrow range makes both ends saturate.
        narrow = draw.tensor(type_, [1]).encoding
        example("quantize", apply("QUANTIZE", draw.tensor(real, [2, 1, 1, 37], -4, 4), to=narrow))
        huge = tensor(real, [-60000, 0, 60000])
        example("quantize_far_outside", apply("QUANTIZE", huge, to=Encoding(type_, 1e-6, 7)))
    for type_ in (*QUANT8, S8_SYMM):
        example("dequantize", apply("DEQUANTIZE", draw.tensor(type_, [3, 1, 23]), to=real))
    for axis in (0, 1, 3):
        x = draw.filter(S8_CHANNELS, [3, 2, 1, 5], axis).as_constant(False)
        example(f"dequantize_axis_{axis}", apply("DEQUANTIZE", x, to=real))

# CAST must ignore this scale and zero point.
ENCODINGS = [Encoding(F32), Encoding(F16), Encoding(I32), Encoding(U8, 0.25, 100)]
for source in ENCODINGS:
    x = tensor(source, [[-20.75, -1.5, -0.5, 0, 0.5], [1.5, 2.5, 7.875, 255.5, 300]])
    for target in ENCODINGS:
        example("cast", cast(x, target))
for type_ in (BOOL8, U16, S16, S8, S8_SYMM):
    x = draw.tensor(type_, [1, 2, 1, 3, 3])
    example("cast", cast(x, x.encoding))
