from nnapi_testgen.answers import (
    BOOL8,
    FLOATS,
    I32,
    QUANT8,
    Encoding,
    Samples,
    apply,
    example,
    tensor,
)

draw = Samples(3)


def halves(type_, shape, scale, zero_point):
    """Values from a short list that every encoding holds exactly, so that many are equal."""
    values = draw.random.integers(-2, 3, shape)
    if type_ in QUANT8:
        return tensor(Encoding(type_, scale, zero_point), values / 2)
    return tensor(type_, values / 2 if type_ in FLOATS else values)


for name in ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"):
    for type_ in (*FLOATS, *QUANT8, I32, BOOL8):
        a, b = halves(type_, [2, 1, 1, 3, 7], 0.5, 100), halves(type_, [2, 1, 7], 0.125, 9)
        example(name, apply(name, a, b))
    # Neighbours that FP32 cannot tell apart.
    a, b = tensor(I32, [[2**30], [2**30 + 1]]), tensor(I32, [2**30, 2**30 + 1, -(2**31)])
    example(f"{name}_of_large_integers", apply(name, a, b))

for form, shapes in {"same": ([67], [67]), "crossed": ([3, 1, 2, 1, 5], [2, 1, 3, 1])}.items():
    a, b = (draw.tensor(BOOL8, shape) for shape in shapes)
    for name in ("LOGICAL_AND", "LOGICAL_OR"):
        example(f"{name}_{form}", apply(name, a, b))
example("logical_not", apply("LOGICAL_NOT", draw.tensor(BOOL8, [2, 1, 1, 3, 11])))

for type_ in (*FLOATS, *QUANT8, I32):
    shape = [2, 1, 3, 1, 7]
    choices = draw.tensor(type_, shape), draw.tensor(type_, shape, -1, 4)
    example("select", apply("SELECT", draw.tensor(BOOL8, shape), *choices))
