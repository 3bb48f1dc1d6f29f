"""Recurrent layers and variables. Each test runs twice, so that the state has to carry over."""

import numpy as np
import pytest
from nnapi_command import assert_close, noise
from tflite_builder import NONE, RELU, TANH, Graph, Tensor, given, one_operator, quantized, state

BATCH, STEPS, FEATURES, UNITS = 2, 3, 4, 5
SEQUENCE = noise(BATCH, STEPS, FEATURES)
INPUT_WEIGHTS, RECURRENT_WEIGHTS = noise(4, UNITS, FEATURES) / 2, noise(4, UNITS, UNITS) / 2
BIASES = noise(4, UNITS)


def check_runs(nnapi, graph, runs, *subgraphs, steps=1):
    """`runs` has each run's outputs, as real numbers."""
    model = nnapi.model(graph, *subgraphs)
    for expected in runs:
        outputs = nnapi.run(model, [x.value for x in graph.inputs], "--state-dir", "state")
        for actual, real, declared in zip(outputs, expected, graph.outputs, strict=True):
            stored = (
                real if declared.scale is None else np.round(real / declared.scale + declared.zero)
            )
            assert_close(actual, declared.like(stored.astype(declared.value.dtype)), steps)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def zeros(*shape):
    return state(np.zeros(shape or (BATCH, UNITS)))


def lstm(sequence, weights=INPUT_WEIGHTS, recurrent=RECURRENT_WEIGHTS, biases=BIASES):
    """The outputs of two runs over a batch-major sequence."""
    hidden = cell = np.zeros((BATCH, UNITS))
    outputs = []
    for x in [*sequence.swapaxes(0, 1)] * 2:
        i, f, c, o = (
            x @ w.T + hidden @ r.T + b for w, r, b in zip(weights, recurrent, biases, strict=True)
        )
        cell = sigmoid(f) * cell + sigmoid(i) * np.tanh(c)
        hidden = sigmoid(o) * np.tanh(cell)
        outputs.append(hidden)
    return np.split(np.stack(outputs, 1), 2, 1)


def rnn(sequence):
    outputs = [np.zeros((BATCH, UNITS))]
    for x in [*sequence.swapaxes(0, 1)] * 2:
        outputs.append(
            np.tanh(x @ INPUT_WEIGHTS[0].T + outputs[-1] @ RECURRENT_WEIGHTS[0].T + BIASES[0])
        )
    return np.split(np.stack(outputs[1:], 1), 2, 1)


def lstm_weights(weights=INPUT_WEIGHTS, recurrent=RECURRENT_WEIGHTS, biases=BIASES):
    return [*weights, *recurrent, None, None, None, *biases, None, None]


def rnn_weights():
    return [INPUT_WEIGHTS[0], RECURRENT_WEIGHTS[0], BIASES[0], zeros()]


def check_layer(nnapi, name, inputs, runs, options):
    check_runs(nnapi, one_operator(name, inputs, runs[0], options), [[run] for run in runs])


def test_lstm_cell(nnapi):
    inputs = [given(SEQUENCE[:, 0]), *lstm_weights(), zeros(), zeros()]
    check_layer(nnapi, "LSTM", inputs, [y[:, 0] for y in lstm(SEQUENCE[:, :1])], (TANH,))


def test_basic_lstm_cell(nnapi):
    x, hidden, cell = SEQUENCE[:, 0], noise(BATCH, UNITS), noise(UNITS, BATCH).T
    weights, bias, joined = (
        noise(4 * UNITS, FEATURES + UNITS),
        noise(4 * UNITS),
        np.hstack([x, hidden]),
    )
    sums = joined @ weights.T + bias
    i, c, f, o = np.split(sums, 4, 1)
    after = sigmoid(i) * np.tanh(c) + sigmoid(f) * cell
    inputs = [given(x), given(hidden), weights, bias, given(cell)]
    nnapi.check_operator(
        "LSTM", inputs, (sigmoid(o) * np.tanh(after), after, joined, sums), (TANH, 0.0, 0.0, 1)
    )


@pytest.mark.parametrize("time_major", [False, True])
def test_sequence_lstm(nnapi, time_major):
    x, *runs = (y.swapaxes(0, time_major) for y in [SEQUENCE, *lstm(SEQUENCE)])
    inputs = [given(x), *lstm_weights(), zeros(), zeros()]
    check_layer(nnapi, "UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, runs, (TANH, 0.0, 0.0, time_major))


def test_int8_sequence_lstm(nnapi):
    x = given(quantized(SEQUENCE, np.int8))
    weights, recurrent = (
        [quantized(w, np.int8, symmetric=True) for w in group]
        for group in (INPUT_WEIGHTS, RECURRENT_WEIGHTS)
    )
    biases = [
        quantized(b, np.int32, scale=x.scale * w.scale)
        for b, w in zip(BIASES, weights, strict=True)
    ]
    runs = lstm(x.real, *([each.real for each in group] for group in (weights, recurrent, biases)))
    output = Tensor(np.zeros(runs[0].shape, np.int8), scale=1 / 128, zero=-5)
    hidden = state(output.like(output.value[:, 0]))
    cell = state(Tensor(np.zeros((BATCH, UNITS), np.int16), scale=2**-11))
    inputs = [x, *lstm_weights(weights, recurrent, biases), hidden, cell]
    graph = one_operator("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, output, (TANH,))
    check_runs(nnapi, graph, [[run] for run in runs])


@pytest.mark.parametrize("merged", [False, True])
@pytest.mark.parametrize("kind", ["LSTM", "RNN"])
def test_bidirectional(nnapi, kind, merged):
    layer = lstm if kind == "LSTM" else rnn
    pairs = zip(layer(SEQUENCE), (y[:, ::-1] for y in layer(SEQUENCE[:, ::-1])), strict=True)
    runs = [(np.concatenate(pair, 2),) if merged else pair for pair in pairs]
    if kind == "LSTM":
        operands = [*lstm_weights() * 2, *(zeros() for _ in range(4)), *[None] * 9]
        options = (TANH, 0.0, 0.0, merged, False)
    else:
        operands, options = [*rnn_weights(), *rnn_weights(), *[None] * 3], (False, TANH, merged)
    graph = one_operator(
        f"BIDIRECTIONAL_SEQUENCE_{kind}", [given(SEQUENCE), *operands], runs[0], options
    )
    check_runs(nnapi, graph, runs)


def test_rnn_cell(nnapi):
    runs = [y[:, 0] for y in rnn(SEQUENCE[:, :1])]
    check_layer(nnapi, "RNN", [given(SEQUENCE[:, 0]), *rnn_weights()], runs, (TANH,))


def test_sequence_rnn(nnapi):
    inputs = [given(SEQUENCE), *rnn_weights()]
    check_layer(nnapi, "UNIDIRECTIONAL_SEQUENCE_RNN", inputs, rnn(SEQUENCE), (False, TANH))


@pytest.mark.parametrize("is_quantized", [False, True])
def test_svdf(nnapi, is_quantized):
    rank, memory = 2, 3
    x, features = given(SEQUENCE[:, 0]), Tensor(noise(UNITS * rank, FEATURES))
    times, bias, past = (
        Tensor(noise(UNITS * rank, memory)),
        Tensor(BIASES[0]),
        zeros(BATCH, UNITS * rank * memory),
    )
    if is_quantized:
        x, features = (
            given(quantized(x.value, np.int8)),
            quantized(features.value, np.int8, symmetric=True),
        )
        times, past = (
            quantized(times.value, np.int16, scale=2**-9),
            state(quantized(past.value, np.int16, scale=2**-9)),
        )
        bias = quantized(bias.value, np.int32, scale=2**-18)
    filtered = [x.real @ features.real.T * times.real[:, -seen:].sum(1) for seen in (1, 2, 3, 3)]
    runs = [y.reshape(BATCH, UNITS, rank).sum(2) + bias.real for y in filtered]
    output = quantized(runs, np.int8) if is_quantized else Tensor(runs)
    options = (rank, RELU if is_quantized else NONE)
    graph = one_operator(
        "SVDF", [x, features, times, bias, past], output.like(output.value[0]), options
    )
    check_runs(nnapi, graph, [[run] for run in runs])


def handle(graph):
    return graph.add("VAR_HANDLE", [], Tensor(0, stored=("RESOURCE", b"")), ("", "total"))


@pytest.mark.parametrize("start", [0.0, 10.0])
def test_variable_starts_at_what_the_initializer_assigns(nnapi, start):
    x, initializer, graph = given([1.0, 2.0]), Graph(), Graph()
    initializer.add("ASSIGN_VARIABLE", [handle(initializer), [start, start]], ())
    graph.add("CALL_ONCE", [], (), (1,))
    variable = handle(graph)
    total = graph.add("ADD", [graph.add("READ_VARIABLE", [variable], x.value), x], x.value)
    graph.add("ASSIGN_VARIABLE", [variable, total], ())
    graph.add("READ_VARIABLE", [variable], x.value)
    check_runs(nnapi, graph, [[start + x.value * run] for run in (1, 2, 3)], initializer.giving())
    names = [each["name"] for each in nnapi.json("inspect", "model.tflite")["states"]]
    assert names == ["total", "has_run"][: 2 if start else 1]


def add_to_variable(graph, x):
    variable = handle(graph)
    total = graph.add("ADD", [graph.add("READ_VARIABLE", [variable], x.value), x], x.value)
    graph.add("ASSIGN_VARIABLE", [variable, total], ())
    return total


def zeroing():
    initializer = Graph()
    initializer.add("ASSIGN_VARIABLE", [handle(initializer), [0.0, 0.0]], ())
    return initializer.giving()


@pytest.mark.parametrize("truth", [False, True])
def test_variable_inside_if(nnapi, truth):
    x, graph = given([1.0, 2.0]), Graph()
    adding, idle = Graph(given(x)), Graph(given(x))
    adding.giving(add_to_variable(adding, adding.inputs[0]))
    graph.add("CALL_ONCE", [], (), (3,))
    graph.add("IF", [given(truth), x], x.value, (1, 2))
    graph.add("READ_VARIABLE", [handle(graph)], x.value)
    runs = [[x.value * run * truth] for run in (1, 2)]
    check_runs(nnapi, graph, runs, adding, idle.giving(*idle.inputs), zeroing())


def test_variable_inside_while(nnapi):
    x, graph = given([1.0, 2.0]), Graph()
    test, body = (Graph(given(0), given(x)) for _ in range(2))
    test.add("LESS", [test.inputs[0], 3], True)
    add_to_variable(body, body.inputs[1])
    body.giving(body.add("ADD", [body.inputs[0], 1], 0), body.inputs[1])
    graph.add("CALL_ONCE", [], (), (3,))
    graph.add("WHILE", [0, x], (3, x.value), (1, 2))
    graph.add("READ_VARIABLE", [handle(graph)], x.value)
    check_runs(nnapi, graph, [[x.value * 3], [x.value * 6]], test, body, zeroing())
