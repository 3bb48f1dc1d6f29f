COUNT = ("TENSOR_INT32", [1])
FLAG = ("TENSOR_BOOL8", [1])
VECTOR = ("TENSOR_FLOAT32", [3])


def subgraph(input_types, output_types):
    inputs = [Input(f"in{index}", type_) for index, type_ in enumerate(input_types)]
    outputs = [Output(f"out{index}", type_) for index, type_ in enumerate(output_types)]
    model = Model()
    model.IdentifyInputs(*inputs)
    model.IdentifyOutputs(*outputs)
    return model, inputs, outputs


def counting_down(input_types, counter):
    """The condition that input `counter` is above zero."""
    model, inputs, (more,) = subgraph(input_types, [FLAG])
    model.Operation("GREATER", inputs[counter], [0]).To(more)
    return model


def recurrence():
    """(a, b) becomes (b, a * factor + b). `a` is the result, `b` state and `factor` input only."""
    types = [VECTOR, VECTOR, COUNT, VECTOR]
    body, (a, b, left, factor), (next_a, next_b, next_left) = subgraph(types, types[:3])
    scaled = Internal("scaled", VECTOR)
    body.Operation("RESHAPE", b, [3]).To(next_a)
    body.Operation("MUL", a, factor, 0).To(scaled)
    body.Operation("ADD", scaled, b, 0).To(next_b)
    body.Operation("SUB", left, [1], 0).To(next_left)
    return counting_down(types, 2), body


for times in (0, 1, 2, 7):
    start, count, result = Input("start", VECTOR), Input("count", COUNT), Output("result", VECTOR)
    second = Parameter("second", VECTOR, [1, 0.5, -2])
    factor = Parameter("factor", VECTOR, [1, -0.5, 0.25])
    loop = recurrence()
    Model(f"times_{times}").Operation("WHILE", *loop, start, second, count, factor).To(result)
    a, b = np.array([3, -1, 0.5]), np.array([1, 0.5, -2])
    for _ in range(times):
        a, b = b, a * [1, -0.5, 0.25] + b
    Example({start: [3, -1, 0.5], count: [times], result: a.tolist()})


def nested():
    """Adds 10 to a total n times, for each n from the counter down to 1."""
    types = [COUNT, COUNT]
    inner, (total, left), (next_total, next_left) = subgraph(types, types)
    inner.Operation("ADD", total, [10], 0).To(next_total)
    inner.Operation("SUB", left, [1], 0).To(next_left)
    inner_condition = counting_down(types, 1)
    outer, (total, left), (next_total, next_left) = subgraph(types, types)
    outer.Operation("WHILE", inner_condition, inner, total, left).To(next_total)
    outer.Operation("SUB", left, [1], 0).To(next_left)
    return counting_down(types, 1), outer


count, total = Input("count", COUNT), Output("total", COUNT)
loop = nested()
Model("nested").Operation("WHILE", *loop, [0], count).To(total)
Example({count: [6], total: [10 * sum(range(7))]})


def endless():
    """The counter stays as it is, so only the loop's timeout ends it."""
    body, (left,), (next_left,) = subgraph([COUNT], [COUNT])
    body.Operation("ADD", left, [0], 0).To(next_left)
    return counting_down([COUNT], 0), body


loop = endless()
Model("endless").Operation("WHILE", *loop, count).To(total)
Example({count: [1], total: [0]}).ExpectFailure()
