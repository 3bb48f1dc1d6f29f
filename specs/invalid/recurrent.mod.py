# Each call has the right types and ranks, and one shape or omission that NNAPI forbids.
from nnapi_testgen.answers import F32, NONE, TANH, Instead, Samples, omitted, spoiled

draw = Samples(50)
BATCHES, INPUTS, UNITS = 2, 3, 4


def shaped(*shape):
    return draw.tensor(F32, shape)


def weights(*shape):
    return shaped(*shape).as_constant()


def each_spoiled(operation, inputs, faults, count=None):
    for label, (position, invalid) in faults.items():
        changed = [
            *inputs[:position],
            Instead(invalid, of=inputs[position]),
            *inputs[position + 1 :],
        ]
        spoiled(f"{operation}_{label}", operation, *changed, count=count)


x, steps, state = shaped(BATCHES, INPUTS), shaped(BATCHES, 2, INPUTS), shaped(BATCHES, UNITS)
nothing = omitted(F32)

cell = [weights(UNITS, INPUTS), weights(UNITS, UNITS), weights(UNITS), state]
faults = {
    "weights_for_fewer_inputs": (1, weights(UNITS, INPUTS - 1)),
    "feedback_for_fewer_units": (2, weights(UNITS - 1, UNITS)),
    "short_bias": (3, weights(UNITS - 1)),
}
each_spoiled("RNN", [x, *cell, NONE], faults)
each_spoiled("UNIDIRECTIONAL_SEQUENCE_RNN", [steps, *cell, NONE, 0], faults, 1)
both = [steps, *cell, *cell, *[nothing] * 3, NONE, False, False]
each_spoiled("BIDIRECTIONAL_SEQUENCE_RNN", both, faults, 2)

filters = [weights(UNITS, INPUTS), weights(UNITS, 2), weights(UNITS), shaped(BATCHES, UNITS * 2)]
faults = {"weights_for_fewer_inputs": faults["weights_for_fewer_inputs"], "no_rank": (5, 0)}
each_spoiled("SVDF", [x, *filters, 1, NONE], faults)

gates = [weights(*shape) for shape in ([UNITS, INPUTS], [UNITS, UNITS]) for _ in range(4)]
gates += [*[nothing] * 3, *(weights(UNITS) for _ in range(4)), nothing, nothing]
faults = {
    "weights_for_fewer_inputs": (2, weights(UNITS, INPUTS - 1)),
    "half_an_input_gate": (1, nothing),
    "one_peephole": (10, weights(UNITS)),
    "short_bias": (13, weights(UNITS - 1)),
}
cell = [*gates, state, state, TANH, 0.0, 0.0]
each_spoiled("LSTM", [x, *cell], faults)
each_spoiled("UNIDIRECTIONAL_SEQUENCE_LSTM", [steps, *cell, False, *[nothing] * 4], faults, 1)
both = [steps, *gates, *gates, *[state] * 4, *[nothing] * 9, TANH, 0.0, 0.0, False, False]
each_spoiled("BIDIRECTIONAL_SEQUENCE_LSTM", [*both, *[nothing] * 8], faults, 2)
