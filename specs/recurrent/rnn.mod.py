from nnapi_testgen.answers import (
    FLOATS,
    NONE,
    RELU,
    RELU1,
    RELU6,
    Samples,
    apply_all,
    example,
    omitted,
)

draw = Samples(22)
BATCHES, TIMES, INPUTS = 3, 4, 7


def cell(type_, units, inputs=INPUTS):
    """Weights, recurrent weights, bias and state."""
    weights, recurrent = draw.filter(type_, [units, inputs]), draw.filter(type_, [units, units])
    bias = draw.tensor(type_, [units]).as_constant()
    return weights, recurrent, bias, draw.tensor(type_, [BATCHES, units], -1, 1)


def sequence(type_, time_major, inputs=INPUTS):
    leading = [TIMES, BATCHES] if time_major else [BATCHES, TIMES]
    return draw.tensor(type_, [*leading, inputs], -1, 1)


def bidirectional(type_, time_major, merge, linking, with_states):
    auxiliary = [omitted(type_)] * 3
    if linking == "cross":
        auxiliary = [sequence(type_, time_major, 2), *(draw.filter(type_, [n, 2]) for n in (5, 3))]
    elif linking == "parallel":
        auxiliary[0] = sequence(type_, time_major)
    inputs = sequence(type_, time_major), *cell(type_, 5), *cell(type_, 3), *auxiliary
    count = (1 if merge else 2) + 2 * with_states
    return apply_all("BIDIRECTIONAL_SEQUENCE_RNN", *inputs, RELU1, time_major, merge, count=count)


for type_ in FLOATS:
    for activation in (NONE, RELU6):
        x = draw.tensor(type_, [BATCHES, INPUTS], -4, 4)
        example(f"step_{activation}", *apply_all("RNN", x, *cell(type_, 17), activation))
    for form, time_major in {"batch_major": 0, "time_major_with_state": 1}.items():
        inputs = sequence(type_, time_major), *cell(type_, 5), RELU, time_major
        example(form, *apply_all("UNIDIRECTIONAL_SEQUENCE_RNN", *inputs, count=1 + time_major))
    example("both_ways", *bidirectional(type_, False, False, None, False))
    example("both_ways_merged", *bidirectional(type_, True, True, None, True))
    example("both_ways_cross_linked", *bidirectional(type_, False, True, "cross", False))
    example("both_ways_parallel", *bidirectional(type_, True, False, "parallel", True))
