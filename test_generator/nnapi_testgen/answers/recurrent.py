"""RNN, SVDF and the LSTM family."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .elementwise import TANH, activate, logistic
from .operands import Array
from .reductions import standardize
from .table import answer

# A step takes one time's input and the states, and gives the new states, its output first.
Step = Callable[[Array, list[Array]], list[Array]]
_NO_GATES = (None,) * 4


def _unroll(
    step: Step, x: Array, states: list[Array], time_major: bool, backward: bool = False
) -> tuple[Array, list[Array]]:
    time_axis = 0 if time_major else 1
    outputs = {}
    for time in sorted(range(x.shape[time_axis]), reverse=backward):
        states = step(np.take(x, time, time_axis), states)
        outputs[time] = states[0]
    return np.stack([outputs[time] for time in sorted(outputs)], time_axis), states


def _both_ways(
    steps: Sequence[Step],
    states: Sequence[list[Array]],
    x: Array,
    auxiliary: Array | None,
    cross_linked: bool,
    time_major: bool,
    merge: bool,
) -> list[Array]:
    """Cross-linked steps get the input and the auxiliary input side by side."""
    inputs = [x, x]
    if auxiliary is not None:
        inputs = [np.concatenate([x, auxiliary], 2)] * 2 if cross_linked else [x, auxiliary]
    forward, forward_states = _unroll(steps[0], inputs[0], states[0], time_major)
    backward, backward_states = _unroll(steps[1], inputs[1], states[1], time_major, True)
    outputs = [np.concatenate([forward, backward], 2)] if merge else [forward, backward]
    return outputs + forward_states + backward_states


def _beside(weights: Any, auxiliary_weights: Array | None) -> Any:
    return weights if auxiliary_weights is None else np.hstack([weights, auxiliary_weights])


def _rnn_step(weights: Array, recurrent: Array, bias: Array, activation: int) -> Step:
    return lambda x, states: [activate(x @ weights.T + states[0] @ recurrent.T + bias, activation)]


@answer
def rnn(x: Array, *rest: Any) -> list[Array]:
    weights, recurrent, bias, state, activation = rest
    return _rnn_step(weights, recurrent, bias, activation)(x, [state]) * 2


@answer
def unidirectional_sequence_rnn(x: Array, *rest: Any) -> list[Array]:
    weights, recurrent, bias, state, activation, time_major = rest
    y, states = _unroll(_rnn_step(weights, recurrent, bias, activation), x, [state], time_major)
    return [y, *states]


@answer
def bidirectional_sequence_rnn(x: Array, *rest: Any) -> list[Array]:
    cells = rest[:4], rest[4:8]
    auxiliary, *auxiliary_weights, activation, time_major, merge = rest[8:]
    steps = [
        _rnn_step(_beside(weights, extra), recurrent, bias, activation)
        for (weights, recurrent, bias, _), extra in zip(cells, auxiliary_weights, strict=True)
    ]
    states = [[cell[3]] for cell in cells]
    cross_linked = auxiliary_weights[0] is not None
    return _both_ways(steps, states, x, auxiliary, cross_linked, time_major, merge)


@answer
def svdf(x: Array, *rest: Any) -> list[Array]:
    """Each filter's state has room for its whole memory, oldest first, with the last place free."""
    feature_weights, time_weights, bias, state, rank, activation = rest
    batches = len(x)
    memory = state.reshape(batches, *time_weights.shape).copy()
    memory[..., -1] = x @ feature_weights.T
    y = (memory * time_weights).sum(2).reshape(batches, -1, rank).sum(2)
    aged = np.pad(memory[..., 1:], [(0, 0), (0, 0), (0, 1)])
    return [aged.reshape(state.shape), activate(y if bias is None else y + bias, activation)]


def _clip(x: Any, limit: float | None) -> Array:
    return np.asarray(np.clip(x, -limit, limit) if limit else x)


@dataclass
class _LstmCell:
    """`weights` are the LSTM operation's inputs 1 to 17. Gates go input, forget, cell, output."""

    weights: Sequence[Any]
    activation: int = TANH
    cell_clip: float | None = 0
    projection_clip: float | None = 0
    normalization: Sequence[Any] = _NO_GATES
    auxiliary_weights: Sequence[Any] = _NO_GATES
    round_hidden: Callable[[Array], Array] = np.asarray

    def _gate(self, gate: int, x: Array, output: Array, cell: Array) -> Array:
        total = x @ _beside(self.weights[gate], self.auxiliary_weights[gate]).T
        total = total + output @ self.weights[4 + gate].T
        peephole = (self.weights[8], self.weights[9], None, self.weights[10])[gate]
        if peephole is not None:
            total = total + peephole * cell
        if self.normalization[gate] is not None:
            total = standardize(total, (1,), 1e-8) * self.normalization[gate]
        return np.asarray(total + self.weights[11 + gate])

    def __call__(self, x: Array, states: list[Array]) -> list[Array]:
        output, cell = states
        forget = logistic(self._gate(1, x, output, cell))
        admit = 1 - forget if self.weights[0] is None else logistic(self._gate(0, x, output, cell))
        update = activate(self._gate(2, x, output, cell), self.activation)
        cell = _clip(forget * cell + admit * update, self.cell_clip)
        hidden = logistic(self._gate(3, x, output, cell)) * activate(cell, self.activation)
        hidden = self.round_hidden(hidden)
        projection, bias = self.weights[15:]
        if projection is None:
            return [hidden, cell]
        projected = hidden @ projection.T + (0 if bias is None else bias)
        return [_clip(projected, self.projection_clip), cell]


@answer
def lstm(*inputs: Any) -> list[Array]:
    step = _LstmCell(inputs[1:18], inputs[20], inputs[21], inputs[22], inputs[23:] or _NO_GATES)
    output, cell = step(inputs[0], list(inputs[18:20]))
    scratch = np.zeros((len(cell), cell.shape[1] * (3 if inputs[1] is None else 4)))
    return [scratch, output, cell, output]


@answer
def unidirectional_sequence_lstm(*inputs: Any) -> list[Array]:
    step = _LstmCell(inputs[1:18], inputs[20], inputs[21], inputs[22], inputs[24:])
    y, states = _unroll(step, inputs[0], list(inputs[18:20]), inputs[23])
    return [y, *states]


@answer
def bidirectional_sequence_lstm(*inputs: Any) -> list[Array]:
    activation, cell_clip, projection_clip, merge, time_major = inputs[48:53]
    steps = [
        _LstmCell(weights, activation, cell_clip, projection_clip, normalization, auxiliary)
        for weights, normalization, auxiliary in (
            (inputs[1:18], inputs[53:57], inputs[40:44]),
            (inputs[18:35], inputs[57:61], inputs[44:48]),
        )
    ]
    states = [list(inputs[35:37]), list(inputs[37:39])]
    cross_linked = inputs[41] is not None
    return _both_ways(steps, states, inputs[0], inputs[39], cross_linked, time_major, merge)


@answer
def quantized_16bit_lstm(*inputs: Any) -> list[Array]:
    """Android's test data requires what the specification does not say: each gate's recurrent
    weights followed by its input weights meet the input followed by the previous output."""
    rows = [np.hstack([inputs[5 + gate], inputs[1 + gate]]) for gate in range(4)]
    for_input, for_output = np.split(np.stack(rows), [inputs[0].shape[1]], 2)
    step = _LstmCell([*for_input, *for_output, None, None, None, *inputs[9:13], None, None])
    output, cell = step(inputs[0], [inputs[14], inputs[13]])
    return [cell, output]


@answer
def quantized_lstm(*inputs: Any) -> list[Array]:
    zero_point, scale = inputs[30:]

    def round_hidden(hidden: Array) -> Array:
        steps = np.clip(np.rint(hidden / scale), -128 - zero_point, 127 - zero_point)
        return np.asarray(steps * scale)

    step = _LstmCell(
        inputs[1:18], TANH, inputs[24], inputs[25], inputs[20:24], round_hidden=round_hidden
    )
    output, cell = step(inputs[0], list(inputs[18:20]))
    return [output, cell, output]
