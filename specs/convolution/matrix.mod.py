import itertools

from nnapi_testgen.answers import (
    FLOATS,
    I32,
    NONE,
    QUANT8,
    RELU,
    RELU1,
    S8,
    Samples,
    apply,
    example,
)

draw = Samples(9)

# The input's shape, the weights' and the activation.
FORMS = {
    "one_row": ([1, 67], [19, 67], NONE),
    "batch": ([7, 5], [33, 5], RELU),
    "flattened": ([2, 3, 1, 6], [1, 4], RELU1),
}

for form, (shape, weights_shape, activation) in FORMS.items():
    for type_ in FLOATS + QUANT8:
        x, weights = draw.tensor(type_, shape), draw.filter(type_, weights_shape)
        y = apply("FULLY_CONNECTED", x, weights, draw.bias(x, weights), activation)
        example(f"fully_connected_{form}", y)

for type_ in (*FLOATS, S8, I32):
    for adjoint_a, adjoint_b in itertools.product((False, True), repeat=2):
        batches = [2, 1][: adjoint_a + adjoint_b]
        a = draw.tensor(type_, batches + ([5, 7] if adjoint_a else [7, 5]))
        b = draw.tensor(type_, batches + ([9, 5] if adjoint_b else [5, 9]))
        y = apply("BATCH_MATMUL", a, b.as_constant(adjoint_a), adjoint_a, adjoint_b)
        example(f"batch_matmul_{adjoint_a}_{adjoint_b}", y)
