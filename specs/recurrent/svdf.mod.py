from nnapi_testgen.answers import FLOATS, NONE, RELU, Samples, apply_all, example, omitted

draw = Samples(23)
BATCHES, INPUTS, UNITS, MEMORY = 2, 7, 3, 5

for type_ in FLOATS:
    for rank, activation in ((1, NONE), (3, RELU)):
        filters = UNITS * rank
        x = draw.tensor(type_, [BATCHES, INPUTS])
        weights = draw.filter(type_, [filters, INPUTS]), draw.filter(type_, [filters, MEMORY])
        bias = omitted(type_) if rank == 1 else draw.tensor(type_, [UNITS]).as_constant()
        state = draw.tensor(type_, [BATCHES, filters * MEMORY])
        # Two steps test the state by its effect, which is all that the specification fixes.
        state, first = apply_all("SVDF", x, *weights, bias, state, rank, activation)
        x = draw.tensor(type_, [BATCHES, INPUTS])
        state, second = apply_all("SVDF", x, *weights, bias, state, rank, activation)
        state.ignored = True
        example(f"rank_{rank}", first, second, state)
