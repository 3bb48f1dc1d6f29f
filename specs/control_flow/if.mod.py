VECTOR = ("TENSOR_FLOAT32", [5])
FLAG = ("TENSOR_BOOL8", [1])
X, Y = np.array([1, -2, 3.5, 0, 8]), np.array([0.5, 4, -1, 2, 3])


def branch(first, second, type_=VECTOR):
    """A model of two inputs that gives the results of two operations on them."""
    x, y = Input("x", type_), Input("y", type_)
    outputs = Output("first", type_), Output("second", type_)
    model = Model()
    model.IdentifyInputs(x, y)
    model.IdentifyOutputs(*outputs)
    model.Operation(first, x, y, 0).To(outputs[0])
    model.Operation(second, y, x, 0).To(outputs[1])
    return model


# Each type with how it stores a real number.
TYPES = {
    "f32": (VECTOR, lambda real: real),
    "f16": (("TENSOR_FLOAT16", [5]), lambda real: real),
    "i32": (("TENSOR_INT32", [5]), lambda real: real * 20),
    "u8": (("TENSOR_QUANT8_ASYMM", [5], 0.25, 100), lambda real: real * 4 + 100),
    "s8": (("TENSOR_QUANT8_ASYMM_SIGNED", [5], 0.25, -9), lambda real: real * 4 - 9),
}

for name, (type_, store) in TYPES.items():
    for taken in (True, False):
        flag, x, y = Input("flag", FLAG), Input("x", type_), Input("y", type_)
        first, second = Output("first", type_), Output("second", type_)
        branches = branch("ADD", "SUB", type_), branch("SUB", "ADD", type_)
        Model(f"{name}_{taken}".lower()).Operation("IF", flag, *branches, x, y).To(first, second)
        answers = (X + Y, Y - X) if taken else (X - Y, Y + X)
        values = dict(zip((x, y, first, second), (X, Y, *answers), strict=True))
        Example({flag: [taken], **{key: store(real).tolist() for key, real in values.items()}})

# The condition is constant, and the same tensor is passed twice.
x, first, second = Input("x", VECTOR), Output("first", VECTOR), Output("second", VECTOR)
never = Parameter("never", FLAG, [False])
branches = branch("ADD", "SUB"), branch("MUL", "ADD")
Model("constant").Operation("IF", never, *branches, x, x).To(first, second)
Example({x: X.tolist(), first: (X * X).tolist(), second: (X + X).tolist()})
