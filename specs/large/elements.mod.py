# More than 65,536 elements, in counts that no vector width, tile or number of threads divides.
from nnapi_testgen.answers import (
    BOOL8,
    F16,
    F32,
    I32,
    NONE,
    RELU6,
    S8,
    U8,
    Encoding,
    Samples,
    apply,
    cast,
    example,
    tensor,
)

draw = Samples(42)
SHAPE = [1, 61, 59, 19]  # 68,381 elements.


def large(name, y):
    example(name, y).DisableLifeTimeVariation()


inputs = {type_: draw.tensor(type_, SHAPE, -4, 4) for type_ in (F32, F16, U8, S8, I32)}
for x in inputs.values():
    large("add", apply("ADD", x, tensor(x.encoding, np.flip(x.real)), NONE))
for name, type_, shape in [
    ("MUL", F32, [19]),
    ("MUL", U8, [61, 1, 1]),
    ("SUB", S8, [59, 1]),
    ("SUB", F16, [1]),
]:
    large(f"{name}_broadcast", apply(name, inputs[type_], draw.tensor(type_, shape), RELU6))
large("div", apply("DIV", inputs[F32], draw.tensor(F32, [59, 19], 1, 3), NONE))
large("outer_sum", apply("ADD", draw.tensor(U8, [263, 1]), draw.tensor(U8, [257]), NONE))
large("maximum", apply("MAXIMUM", inputs[S8], draw.tensor(S8, [19])))
large("prelu", apply("PRELU", inputs[U8], draw.tensor(U8, [19]).as_constant()))

for name, type_ in [
    ("RELU", F32),
    ("RELU6", U8),
    ("LOGISTIC", F32),
    ("LOGISTIC", U8),
    ("TANH", F16),
    ("TANH", S8),
    ("HARD_SWISH", S8),
    ("ABS", F16),
    ("FLOOR", F16),
    ("RELU1", S8),
    ("NEG", F16),
    ("EXP", F16),
    ("SIN", F16),
]:
    large(name, apply(name, inputs[type_]))

positive = draw.tensor(F16, SHAPE, 0.5, 4)
for name in ("LOG", "SQRT", "RSQRT"):
    large(name, apply(name, positive))
large("pow", apply("POW", positive, draw.tensor(F16, [19])))
large("elu", apply("ELU", inputs[F16], 1.5))

large("quantize", apply("QUANTIZE", inputs[F32], to=U8))
large("dequantize", apply("DEQUANTIZE", inputs[S8], to=F32))
large("cast", cast(inputs[F32], Encoding(F16)))
mask = draw.tensor(BOOL8, SHAPE)
large("less", apply("LESS", inputs[F32], draw.tensor(F32, [19])))
for name in ("EQUAL", "NOT_EQUAL", "LESS_EQUAL", "GREATER", "GREATER_EQUAL", "MINIMUM"):
    large(name, apply(name, inputs[U8], draw.tensor(inputs[U8].encoding, [19])))
for name in ("LOGICAL_AND", "LOGICAL_OR"):
    large(name, apply(name, mask, draw.tensor(BOOL8, [59, 1])))
large("logical_not", apply("LOGICAL_NOT", mask))
large("select", apply("SELECT", mask, inputs[U8], draw.tensor(U8, SHAPE)))

# Past a mebibyte, and past 2**20 elements.
large(
    "beyond_a_mebibyte", apply("ADD", draw.tensor(S8, [1031, 1021]), draw.tensor(S8, [1021]), NONE)
)
