from nnapi_testgen.answers import (
    FLOATS,
    NONE,
    RELU,
    RELU6,
    SIGMOID,
    TANH,
    Samples,
    apply_all,
    example,
    omitted,
)

draw = Samples(24)
BATCHES, TIMES, INPUTS, AUXILIARY = 2, 3, 7, 4

# A cell's options, its activation, and the limits on its state and its projection.
FORMS = {
    "plain": (set(), TANH, 0.0, 0.0),
    "coupled_peephole": ({"coupled", "peephole"}, RELU, 0.75, 0.0),
    "projected": ({"peephole", "projection", "projection_bias"}, SIGMOID, 0.0, 0.5),
    "normalized": ({"normalized", "peephole", "projection"}, RELU6, 1.5, 0.0),
    "coupled_normalized": ({"coupled", "normalized"}, NONE, 0.0, 0.0),
}


class Cell:
    def __init__(self, type_, options, units):
        self.type, self.options, self.units = type_, options, units
        outputs = 3 if "projection" in options else units
        peepholes = self.gates([units], "peephole" in options)
        self.weights = [
            *self.gates([units, INPUTS]),
            *self.gates([units, outputs]),
            *peepholes[:3],
            *self.gates([units]),
            self.optional([outputs, units], "projection" in options),
            self.optional([outputs], "projection_bias" in options),
        ]
        self.states = [draw.tensor(type_, [BATCHES, size], -1, 1) for size in (outputs, units)]
        self.normalization = self.gates([units], "normalized" in options)

    def optional(self, shape, present):
        if not present:
            return omitted(self.type)
        return draw.tensor(self.type, shape, -0.7, 0.7).as_constant()

    def gates(self, shape, present=True):
        """A tensor for each gate. A coupled cell has no input gate, which comes first."""
        first = self.optional(shape, present and "coupled" not in self.options)
        return [first, *(self.optional(shape, present) for _ in range(3))]


def sequence(type_, time_major, inputs=INPUTS):
    leading = [TIMES, BATCHES] if time_major else [BATCHES, TIMES]
    return draw.tensor(type_, [*leading, inputs], -1, 1)


def step(cell, parameters):
    x = draw.tensor(cell.type, [BATCHES, INPUTS], -1, 1)
    normalization = cell.normalization if "normalized" in cell.options else []
    scratch, *outputs = apply_all(
        "LSTM", x, *cell.weights, *cell.states, *parameters, *normalization
    )
    scratch.ignored = True
    return scratch, *outputs


def one_way(cell, parameters, time_major, with_states):
    inputs = [sequence(cell.type, time_major), *cell.weights, *cell.states, *parameters, time_major]
    count = 3 if with_states else 1
    return apply_all("UNIDIRECTIONAL_SEQUENCE_LSTM", *inputs, *cell.normalization, count=count)


def both_ways(forward, parameters, time_major, merge, linking, with_states):
    type_ = forward.type
    backward = Cell(type_, forward.options, 6)
    auxiliary = omitted(type_)
    if linking:
        auxiliary = sequence(type_, time_major, AUXILIARY if linking == "cross" else INPUTS)
    inputs = [sequence(type_, time_major), *forward.weights, *backward.weights]
    inputs += [*forward.states, *backward.states, auxiliary]
    for cell in (forward, backward):
        inputs += cell.gates([cell.units, AUXILIARY], linking == "cross")
    inputs += [*parameters, merge, time_major, *forward.normalization, *backward.normalization]
    count = (1 if merge else 2) + 4 * with_states
    return apply_all("BIDIRECTIONAL_SEQUENCE_LSTM", *inputs, count=count)


for type_ in FLOATS:
    for index, (form, (options, *parameters)) in enumerate(FORMS.items()):
        cell = Cell(type_, options, 5)
        odd, late = index % 2 == 1, index >= 2
        linking = (None, "cross", "parallel")[index % 3]
        example(f"step_{form}", *step(cell, parameters))
        example(f"one_way_{form}", *one_way(cell, parameters, odd, late))
        example(f"both_ways_{form}", *both_ways(cell, parameters, odd, late, linking, index != 2))
