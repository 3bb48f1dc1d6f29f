"""If, Loop, Scan and functions."""

import numpy as np
import pytest
from nnapi_command import noise
from onnx_builder import build, check, compare, floats, ints, refusal, save

NUMBERS = {"zero": np.int64(0), "one": np.int64(1), "first": ints(0)}


@pytest.mark.parametrize("truth", [False, True])
def test_branches_read_outer_values_and_differ_in_shape(nnapi, truth):
    text = """twice = Add(x, x)
        y0, y1 = If(c) <
            then_branch = a () => (p, q) { p = MatMul(twice, w)  q = Identity(x) },
            else_branch = b () => (p, q) { p = Neg(x)  q = Concat<axis=0>(twice, x) }>"""
    check(nnapi, text, {"c": np.bool_(truth), "x": noise(2, 3)}, {"w": noise(3, 5)})


@pytest.mark.parametrize("length", [1, 3])
def test_a_rank_that_depends_on_a_size(nnapi, length):
    """This is how PyTorch exports `squeeze(1)`."""
    text = """shape = Shape(x)
        size = Gather(shape, one)
        is_one = Equal(size, one)
        axes = Unsqueeze(one, first)
        less = If(is_one) <then_branch = a () => (p) { p = Squeeze(x, axes) },
                           else_branch = b () => (p) { p = Identity(x) }>
        more = Unsqueeze(less, first)
        y = Slice(more, first, axes, axes)"""
    check(nnapi, text, {"x": noise(2, length, 4)}, NUMBERS)


@pytest.mark.parametrize(("limit", "bound"), [(0, 9), (5, 99), (1000, 70), (40, 70), (9, 0)])
def test_a_loop_ends_at_its_limit_or_by_its_condition(nnapi, limit, bound):
    text = """goes = Less(zero, bound)
        y0, y1, y2 = Loop(limit, goes, x, w)
            <body = b (int64 i, bool c, float[n, 3] s, float[3, 3] m)
                => (bool on, float[n, 3] t, float[3, 3] same, float[n, 3] row) {
            next = Add(i, one)
            on = Less(next, bound)
            product = MatMul(s, m)
            t = Tanh(product)
            same = Identity(m)
            row = Add(t, x) }>"""
    x, w = noise(2, 3), noise(3, 3) / 2
    state, rows = x, []
    for _ in range(min(limit, bound)):
        state = np.tanh(state @ w)
        rows.append(state + x)
    inputs = {"limit": np.int64(limit), "bound": np.int64(bound), "x": x}
    expected = [state, w, np.array(rows, np.float32).reshape(-1, 2, 3)]
    model = build(text, inputs, NUMBERS | {"w": w}, open_inputs=["x"] if rows else [])
    compare(nnapi.run(save(nnapi, model), inputs.values()), expected)


def test_a_carried_value_may_grow(nnapi):
    text = """y = Loop(limit, , x)
        <body = b (int64 i, bool c, float[n] s) => (bool on, float[m] t) {
            on = Identity(c)
            t = Concat<axis=0>(s, x) }>"""
    check(nnapi, text, {"limit": np.int64(3), "x": floats(1, 2)})


def test_scan_along_other_axes_and_backwards(nnapi):
    text = """y0, y1, y2 = Scan(start, a, b) <num_scan_inputs = 2, scan_input_axes = [1, 0],
            scan_input_directions = [1, 0], scan_output_axes = [-1, 0],
            scan_output_directions = [0, 1],
            body = g (float[n] s, float[n] p, float[n] q) => (float[n] t, float[n] u, float[n] v) {
                product = Mul(p, q)
                t = Add(s, product)
                u = Neg(t)
                v = Sub(p, s) }>"""
    check(nnapi, text, {"start": noise(3), "a": noise(3, 4), "b": noise(4, 3)})


def function(signature, body):
    return f'<domain: "local", opset_import: ["": 21, "local": 1]> {signature} {{ {body} }}'


def test_functions_pass_on_attributes_and_have_defaults(nnapi):
    functions = function(
        "leak <slope: float = 0.5> (a) => (b)", "b = LeakyRelu<alpha: float = @slope>(a)"
    )
    functions += function(
        "both <amount> (a, floor) => (b, c)",
        "b = local.leak<slope: float = @amount>(a)  c = Clip(a, floor)",
    )
    text = "y0, y1 = local.both<amount=0.25>(x, low)\n y2, y3 = local.both(x)"
    x = floats(-4, 2)
    expected = [floats(-1, 2), floats(-3, 2), floats(-2, 2), x]
    check(nnapi, text, {"x": x}, {"low": np.float32(-3)}, expected=expected, functions=functions)


def test_a_function_that_calls_itself_is_refused(nnapi):
    functions = function("again (a) => (b)", "b = local.again(a)")
    model = build("y = local.again(x)", {"x": noise(1)}, functions=functions)
    assert "nest more than 32 deep" in refusal(nnapi, model)


@pytest.mark.parametrize(
    ("axis", "joining"), [(0, "axis=0"), (1, "axis=1"), (1, "axis=-1"), (2, "axis=0")]
)
def test_a_loop_fills_a_sequence_from_another(nnapi, axis, joining):
    """As PyTorch exports repeat_interleave."""
    text = f"""parts = SplitToSequence<axis={axis}>(x)
        y0 = SequenceLength(parts)
        none = SequenceEmpty()
        all = Loop(y0, , none) <body = b (int64 i, bool c, seq(float) s) => (bool on, t) {{
            on = Identity(c)
            part = SequenceAt(parts, i)
            count = Gather(counts, i)
            repeats = Where(is_joined, count, one)
            longer = Tile(part, repeats)
            t = SequenceInsert(s, longer) }}>
        y1 = ConcatFromSequence<{joining}>(all)
        y2 = SequenceAt(all, end)"""
    constants = NUMBERS | {"end": np.int64(-1), "is_joined": np.arange(3) == int(joining[5:]) % 3}
    check(nnapi, text, {"x": noise(2, 3, 4), "counts": ints(2, 1, 3, 2)}, constants)


@pytest.mark.parametrize(
    "split", ["<axis=1, keepdims=0>(x)", "<axis=1>(x, two)", "<axis=-1>(x, two)"]
)
def test_a_sequence_as_long_as_an_open_axis_is_stacked(nnapi, split):
    text = f"""parts = SplitToSequence{split}
        y0 = ConcatFromSequence<axis=1, new_axis=1>(parts)
        y1 = SequenceAt(parts, position)"""
    check(nnapi, text, {"x": noise(3, 4, 6), "position": np.int64(1)}, {"two": np.int64(2)})


def test_a_sequence_is_multiplied_before_its_loop(nnapi):
    text = """rows = Relu(x)
        y0, y1 = Loop(limit, , h) <body = b (int64 i, bool c, float[2, 5] s) => (bool on, t, u) {
            on = Identity(c)
            row = Gather(rows, i)
            sums = MatMul(row, w)
            t = Add(s, sums)
            u = Tanh(t) }>"""
    inputs, constants = (
        {"x": noise(6, 2, 3), "h": noise(2, 5)},
        {"w": noise(3, 5), "limit": np.int64(6)},
    )
    check(nnapi, text, inputs, constants)
    files = [f"--input=input_{index}.npy" for index in range(2)]
    model = save(nnapi, build(text, inputs, constants))
    steps = nnapi.json("bench", model, *files, "--profile", "--runs=1")["steps"]
    assert [step["shape"] for step in steps if step["multiply_adds"]] == [[6, 2, 5]]


def test_a_long_scan_writes_each_row_in_place(nnapi):
    """Copying all the rows in each turn would outlast the longest that a loop may run."""
    text = """y0, rows = Scan(start, x) <num_scan_inputs = 1,
        body = b (float[1024] sum, float[1] row) => (next, out) {
            next = Add(sum, row)
            out = Identity(next) }>
        y1 = Gather<axis=1>(rows, one)"""
    start, x = np.arange(1024, dtype=np.float32), np.ones((12_000, 1), np.float32)
    expected = [start + len(x), 1 + np.cumsum(x)]
    check(nnapi, text, {"start": start, "x": x}, NUMBERS, expected=expected)
