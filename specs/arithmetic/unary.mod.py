from nnapi_testgen.answers import F32, FLOATS, I32, QUANT8, Samples, apply, example, tensor

draw = Samples(2)

# The types of each operation, and the range of its input.
OPERATIONS = {
    "ABS": ((*FLOATS, I32), -9, 9),
    "NEG": ((*FLOATS, I32), -9, 9),
    "EXP": (FLOATS, -12, 3),
    "LOG": (FLOATS, 0.001, 50),
    "SIN": (FLOATS, -40, 40),
    "SQRT": (FLOATS, 0, 90),
    "RSQRT": (FLOATS + QUANT8, 0.1, 9),
    "FLOOR": (FLOATS, -9, 9),
    "RELU": (FLOATS + QUANT8, -3, 8),
    "RELU1": (FLOATS + QUANT8, -3, 3),
    "RELU6": (FLOATS + QUANT8, -3, 9),
    "LOGISTIC": (FLOATS + QUANT8, -8, 8),
    "TANH": (FLOATS + QUANT8, -4, 4),
    "HARD_SWISH": (FLOATS + QUANT8, -5, 5),
}

for name, (types, low, high) in OPERATIONS.items():
    for type_ in types:
        example(name, apply(name, draw.tensor(type_, [1, 3, 1, 45], low, high)))

for type_ in FLOATS:
    for name, alpha in {"elu": 1.0, "elu_steep": 2.5}.items():
        example(name, apply("ELU", draw.tensor(type_, [1, 2, 1, 3, 13], -6, 3), alpha))
    example("floor_at_edges", apply("FLOOR", tensor(type_, [-2, -1e-3, 0, 0.999, 1, 2047, -1024])))
    extremes = tensor(type_, [-60000, -200, -89, -20, -1e-4, 0, 1e-4, 20, 89, 200, 60000])
    for name in ("LOGISTIC", "TANH", "HARD_SWISH"):
        example(f"{name}_of_extremes", apply(name, extremes))

example("exp_near_its_limits", apply("EXP", tensor(F32, [-1000, -104, -87.5, 0, 30, 88])))
example("floor_beyond_int32", apply("FLOOR", tensor(F32, [3e9, -3e9, 1e30, 8388607.5])))
