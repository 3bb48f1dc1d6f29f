# Every activation of the recurrent operations. Values lie on a grid of quarters and the recurrent
# weights are small, so that large sums stay within the tolerance in any order.
from nnapi_testgen.answers import (
    FLOATS,
    NONE,
    RELU,
    RELU1,
    RELU6,
    SIGMOID,
    TANH,
    Samples,
    apply_all,
    example,
    omitted,
    tensor,
)

draw = Samples(41)
BATCHES, TIMES, INPUTS, UNITS = 3, 2, 4, 5
FUSE_CODES = {"none": NONE, "relu": RELU, "relu1": RELU1, "relu6": RELU6}
# An LSTM takes no RELU1.
LSTM_CODES = {"none": NONE, "relu": RELU, "relu6": RELU6, "tanh": TANH, "sigmoid": SIGMOID}


def quarters(type_, shape, reach):
    return tensor(type_, draw.random.integers(-4 * reach, 4 * reach + 1, shape) / 4)


def weights(type_, shape, reach=2):
    return quarters(type_, shape, reach).as_constant()


def feedback(type_):
    return tensor(type_, draw.random.integers(-1, 2, [UNITS, UNITS]) / 32).as_constant()


def rnn_cell(type_):
    given = weights(type_, [UNITS, INPUTS]), feedback(type_), weights(type_, [UNITS])
    return *given, quarters(type_, [BATCHES, UNITS], 1)


def lstm_weights(type_):
    return [
        *(weights(type_, [UNITS, INPUTS], 2 if gate == 2 else 0.25) for gate in range(4)),
        *(feedback(type_) for _ in range(4)),
        *[omitted(type_)] * 3,
        *(weights(type_, [UNITS], 1) for _ in range(4)),
        *[omitted(type_)] * 2,
    ]


def check(name, label, *inputs, count=None, unspecified=0):
    """The first `unspecified` outputs are scratch or state whose layout is the library's own."""
    outputs = apply_all(name, *inputs, count=count)
    for output in outputs[:unspecified]:
        output.ignored = True
    example(f"{name}_{label}", *outputs).DisableLifeTimeVariation()


for type_ in FLOATS:
    x, steps = quarters(type_, [BATCHES, INPUTS], 6), quarters(type_, [BATCHES, TIMES, INPUTS], 5)
    nothing = omitted(type_)
    forward, backward = rnn_cell(type_), rnn_cell(type_)
    filters = weights(type_, [2 * UNITS, INPUTS]), weights(type_, [2 * UNITS, 3], 1), nothing
    memory = tensor(type_, np.zeros([BATCHES, 2 * UNITS * 3]))
    for label, code in FUSE_CODES.items():
        check("RNN", label, x, *forward, code)
        check("UNIDIRECTIONAL_SEQUENCE_RNN", label, steps, *forward, code, 0, count=1)
        both = *forward, *backward, *[nothing] * 3
        check("BIDIRECTIONAL_SEQUENCE_RNN", label, steps, *both, code, False, False, count=2)
        check("SVDF", label, x, *filters, memory, 1, code, unspecified=1)

    forward, backward = lstm_weights(type_), lstm_weights(type_)
    states = [quarters(type_, [BATCHES, UNITS], reach) for reach in (1, 6, 1, 6)]
    for label, code in LSTM_CODES.items():
        cell = *forward, *states[:2], code, 0.0, 0.0
        check("LSTM", label, x, *cell, unspecified=1)
        check("UNIDIRECTIONAL_SEQUENCE_LSTM", label, steps, *cell, False, *[nothing] * 4, count=1)
        both = *forward, *backward, *states, *[nothing] * 9, code, 0.0, 0.0, False, False
        check("BIDIRECTIONAL_SEQUENCE_LSTM", label, steps, *both, *[nothing] * 8, count=2)
