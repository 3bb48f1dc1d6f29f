"""RNN_LAYER, GRU_LAYER and LSTM_LAYER."""

from nnapi_testgen.answers import F32, I32, Samples, declare_all, example, omitted, tensor

STEPS, BATCHES, UNITS, ALPHA, BETA = 4, 3, 5, 0.25, 0.5
FUNCTIONS = [
    lambda x: 1 / (1 + np.exp(-x)),
    np.tanh,
    lambda x: np.maximum(x, 0),
    lambda x: ALPHA * x + BETA,
    lambda x: np.maximum(x, ALPHA * x),
    lambda x: x * (x > ALPHA),
    lambda x: ALPHA * np.tanh(BETA * x),
    lambda x: np.clip(ALPHA * x + BETA, 0, 1),
    lambda x: np.where(x < 0, ALPHA * (np.exp(x) - 1), x),
    lambda x: x / (1 + np.abs(x)),
    lambda x: np.log(1 + np.exp(x)),
]
LOGISTIC, TANH, RELU = range(3)
draw = Samples(110)


def maybe(is_given, shape):
    return draw.tensor(F32, shape, -1, 1) if is_given else omitted(F32)


def real(operand, shape):
    return np.zeros(shape) if operand.omitted else operand.real


def layer(name, kind, codes, full=False, backward=False, clip=0.0, flag=False):
    """With `full`, every optional operand is given. `flag` is the kind's last parameter."""
    gates, state = {"RNN": 1, "GRU": 3, "LSTM": 4}[kind], [BATCHES, UNITS]
    sums = draw.tensor(F32, [STEPS, BATCHES, gates * UNITS])
    weights = draw.filter(F32, [(2 if kind == "GRU" else gates) * UNITS, UNITS])
    hidden, cell, peepholes = maybe(full, state), maybe(full, state), maybe(full, [3 * UNITS])
    new_weights, biases = draw.filter(F32, [UNITS, UNITS]), maybe(full, [3 * UNITS])
    lengths = [4, 0, 2] if full else [STEPS] * BATCHES

    def gate(index, x):
        return FUNCTIONS[codes[index]](np.clip(x, -clip, clip) if clip else x)

    def advance(x, h, c):
        summed = np.split(x[: len(weights.real)] + weights.real @ h, len(weights.real) // UNITS)
        if kind == "RNN":
            return gate(0, summed[0]), c
        if kind == "GRU":
            z_bias, r_bias, bias = np.split(real(biases, 3 * UNITS), 3)
            z, r = gate(0, summed[0] + z_bias), gate(0, summed[1] + r_bias)
            product = (
                r * (new_weights.real @ h + bias) if flag else new_weights.real @ (r * h) + bias
            )
            return (1 - z) * gate(1, x[2 * UNITS :] + product) + z * h, c
        seen = np.split(real(peepholes, 3 * UNITS), 3)
        i = gate(0, summed[0] + seen[0] * c)
        c = (1 - i if flag else gate(0, summed[2] + seen[2] * c)) * c + i * gate(1, summed[3])
        return gate(0, summed[1] + seen[1] * c) * FUNCTIONS[codes[2]](c), c

    sequence, h, c = np.zeros([STEPS, *state]), real(hidden, state).copy(), real(cell, state).copy()
    for batch, length in enumerate(lengths):
        for step in range(length)[:: -1 if backward else 1]:
            h[batch], c[batch] = advance(sums.real[step, batch], h[batch], c[batch])
            sequence[step, batch] = h[batch]
    factors = (
        tensor(F32, [[ALPHA, BETA]] * len(codes)).as_constant()
        if max(codes) > RELU
        else omitted(F32)
    )
    operands = [
        sums,
        weights,
        hidden,
        tensor(I32, lengths) if full else omitted(I32),
        backward,
        codes,
        factors,
        clip,
    ]
    operands += {"RNN": [], "GRU": [new_weights, biases, flag], "LSTM": [cell, peepholes, flag]}[
        kind
    ]
    results = [tensor(F32, each) for each in (sequence, h, c)[: 2 + (kind == "LSTM")]]
    example(
        f"{kind}_{name}", *declare_all(f"{kind}_LAYER", *operands, results=results)
    ).DisableLifeTimeVariation()


for code in range(len(FUNCTIONS)):
    layer(f"function_{code}", "RNN", [code], full=code == TANH, backward=code % 2 == 1)
for kind, codes in (("GRU", [LOGISTIC, TANH]), ("LSTM", [LOGISTIC, TANH, TANH])):
    layer("plain", kind, codes)
    layer("full", kind, codes, full=True, clip=1.5)
    layer("backward", kind, codes, full=True, backward=True, flag=True)
layer("other_functions", "LSTM", [7, RELU, 9])

x, w = draw.tensor(F32, [2, 1, 3]), draw.filter(F32, [3, 3])
operands = x, w, omitted(F32), tensor(I32, [3]), False, [TANH], omitted(F32), 0.0
too_long = declare_all(
    "RNN_LAYER", *operands, results=[draw.tensor(F32, [2, 1, 3]), draw.tensor(F32, [1, 3])]
)
example("too_long", *too_long).ExpectFailure().DisableLifeTimeVariation()
