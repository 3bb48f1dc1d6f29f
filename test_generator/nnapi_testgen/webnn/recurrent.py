"""RNNs, and the LSTMs that WebNN's own can express."""

from __future__ import annotations

from typing import Any

from .calls import Part, Step, Value, call, is_quantized, translates
from .elementwise import ACTIVATIONS, activate

GATES = ("input", "forget", "cell", "output")


def _require_real_weights(step: Step) -> None:
    if any(is_quantized(step.operand(each).type) for each in range(step.count) if step.has(each)):
        raise step.lacks("with quantized weights")


def _time_major(step: Step, sequence: Value) -> Value:
    """Its own inverse."""
    if step.number("time_major"):
        return sequence
    return call("transpose", sequence, permutation=[1, 0, 2])


def _rnn_cell(step: Step, x: Value, hidden: Value) -> Value:
    sums = call("gemm", x, step.real("input_weights"), c=step.real("bias"), bTranspose=True)
    sums = call("gemm", hidden, step.real("recurrent_weights"), c=sums, bTranspose=True)
    return activate(sums, step.number("cell_activation"))


@translates("RNN")
def _rnn(step: Step) -> list[Value]:
    _require_real_weights(step)
    return [_rnn_cell(step, step.real(), step.real("hidden_state"))] * 2


@translates("UNIDIRECTIONAL_SEQUENCE_RNN")
def _rnn_sequence(step: Step) -> list[Value]:
    _require_real_weights(step)
    steps, depth = step.shape()[not step.number("time_major")], step.shape()[2]
    batches, units = step.shape("hidden_state")
    parts = call("split", _time_major(step, step.real()), steps)
    hidden, outputs = step.real("hidden_state"), []
    for time in range(steps):
        hidden = _rnn_cell(step, call("reshape", Part(parts, time), [batches, depth]), hidden)
        outputs.append(call("reshape", hidden, [1, batches, units]))
    return [_time_major(step, call("concat", outputs, 0)), hidden]


def _lstm_operands(step: Step) -> tuple[list[Value], dict[str, Any]]:
    """The weights, the recurrent weights and the bias; and the options."""
    _require_real_weights(step)
    activation = ACTIVATIONS.get(step.number("cell_activation"))
    extras = ("cell_to_output_weights", "projection_weights", "output_norm_weights")
    if any(map(step.has, extras)) or not step.has("input_to_input_weights"):
        raise step.lacks("with peepholes, a projection, normalization or coupled gates")
    if step.number("cell_clip", 0) or not activation:
        raise step.lacks("with a clip, or this activation")
    stacks: list[Value] = [
        call("concat", [step.real(name.format(gate)) for gate in GATES], 0)
        for name in ("input_to_{}_weights", "recurrent_to_{}_weights", "{}_gate_bias")
    ]
    return stacks, {"layout": "ifgo", "activations": ["sigmoid", activation, activation]}


@translates("LSTM")
def _lstm(step: Step) -> list[Value | None]:
    (weights, recurrent, bias), options = _lstm_operands(step)
    states, units = (
        (step.real("hidden_state"), step.real("cell_state")),
        step.shape("cell_state")[1],
    )
    results = call(
        "lstmCell", step.real(), weights, recurrent, *states, units, bias=bias, **options
    )
    return [None, Part(results, 0), Part(results, 1), Part(results, 0)]


@translates("UNIDIRECTIONAL_SEQUENCE_LSTM")
def _lstm_sequence(step: Step) -> list[Value]:
    (weights, recurrent, bias), options = _lstm_operands(step)
    steps, depth = step.shape()[not step.number("time_major")], step.shape()[2]
    batches, units = step.shape("cell_state")
    results = call(
        "lstm",
        _time_major(step, step.real()),
        call("reshape", weights, [1, len(GATES) * units, depth]),
        call("reshape", recurrent, [1, len(GATES) * units, units]),
        steps,
        units,
        bias=call("reshape", bias, [1, len(GATES) * units]),
        initialHiddenState=call("reshape", step.real("hidden_state"), [1, batches, units]),
        initialCellState=call("reshape", step.real("cell_state"), [1, batches, units]),
        returnSequence=True,
        **options,
    )
    sequence = _time_major(step, call("reshape", Part(results, 2), [steps, batches, units]))
    return [sequence, *(call("reshape", Part(results, each), [batches, units]) for each in (0, 1))]
