"""MAX_POOL, AVERAGE_POOL and NORM_POOL."""

from nnapi_testgen.answers import (
    F16,
    F32,
    I32,
    I64,
    S8,
    Samples,
    declare_all,
    example,
    omitted,
    tensor,
)

DOWN, UP, UP_INSIDE = range(3)
draw = Samples(106)


def windows(shape, sizes, strides, dilations, before, after, rounding):
    """For each spatial axis and output position, the taps that lie within the padded input."""
    for n, size, stride, gap, low, high in zip(
        shape, sizes, strides, dilations, before, after, strict=False
    ):
        steps = (n + low + high - (size - 1) * gap - 1) / stride
        starts = np.arange(int(np.ceil(steps) if rounding else steps) + 1) * stride - low
        if rounding == UP_INSIDE and starts[-1] >= n:
            starts = starts[:-1]
        taps = starts[:, None] + np.arange(size) * gap
        yield [row[row < n + high] for row in taps]


def pool(
    name, operation, type_, shape, sizes, last, first=True, rounding=DOWN, indexes=False, **given
):
    """`shape` is channels first. `last` is the operation's own parameter."""
    rank, spatial = len(shape) - 2, shape[2:]
    place = (lambda a: a) if first else (lambda a: np.moveaxis(a, 1, -1))
    x = draw.tensor(type_, place(np.empty(shape)).shape)
    real = x.real if first else np.moveaxis(x.real, -1, 1)
    defaults = {"strides": 1, "dilations": 1, "before": 0, "after": 0}
    lists = [given.get(key, [default] * rank) for key, default in defaults.items()]
    axes = list(windows(spatial, sizes or spatial, *lists, rounding))
    y = np.zeros([*shape[:2], *map(len, axes)])
    found = np.zeros(y.shape, np.int64)
    order = "F" if last is True else "C"
    positions = np.arange(np.prod(spatial)).reshape(spatial, order=order)
    for at in np.ndindex(y.shape):
        taps = [axis[i] for axis, i in zip(axes, at[2:], strict=False)]
        box = np.ix_(*(row[(row >= 0) & (row < n)] for row, n in zip(taps, spatial, strict=False)))
        values = real[at[:2]][box]
        if not values.size:
            continue
        if operation == "MAX_POOL":
            y[at] = values.max()
            found[at] = (at[0] * shape[1] + at[1]) * positions.size + positions[box].flat[
                values.argmax()
            ]
        elif operation == "AVERAGE_POOL":
            y[at] = values.sum() / (np.prod([len(row) for row in taps]) if last else values.size)
        else:
            y[at] = (np.abs(values) ** last).sum() ** (1 / last)
    if operation == "NORM_POOL":
        last = tensor("FLOAT32", last).as_constant()
    results = [tensor(x.encoding, place(y)), tensor(I64, found)][: 1 + indexes]
    operands = [x, sizes or omitted(I32), first, *lists, 0, rounding, omitted(I32), last]
    example(
        f"{operation}_{name}", *declare_all(operation, *operands, results=results)
    ).DisableLifeTimeVariation()


KINDS = [("MAX_POOL", False), ("AVERAGE_POOL", False), ("AVERAGE_POOL", True), ("NORM_POOL", 2.0)]
for operation, last in KINDS:
    name = "padded_" * (last is True)
    for type_ in (F32, F16, S8)[: 2 if operation == "NORM_POOL" else 3]:
        pool(
            name + "overhanging",
            operation,
            type_,
            [1, 3, 6, 5],
            [3, 2],
            last,
            rounding=UP,
            strides=[2, 2],
            before=[1, 0],
            after=[1, 0],
        )
    pool(
        name + "line",
        operation,
        F32,
        [2, 3, 5],
        [2],
        last,
        False,
        UP_INSIDE,
        strides=[3],
        before=[1],
        after=[1],
    )
    pool(
        name + "volume",
        operation,
        F32,
        [2, 2, 4, 3, 5],
        [2, 2, 3],
        last,
        strides=[1, 1, 2],
        before=[1, 0, 1],
    )
    pool(
        name + "dilated",
        operation,
        F32,
        [1, 2, 6, 7],
        [2, 3],
        last,
        False,
        dilations=[3, 2],
        after=[1, 1],
    )
    pool(name + "whole", operation, F32, [2, 3, 4, 2, 3], None, last)
    pool(
        name + "empty_window",
        operation,
        F32,
        [1, 1, 5, 5],
        [3, 3],
        last,
        rounding=UP,
        strides=[3, 3],
        before=[1, 1],
        after=[1, 1],
    )
pool("cubes", "NORM_POOL", F32, [1, 2, 7], [3], 3.0)
pool("indexes", "MAX_POOL", F32, [2, 2, 4, 5], [2, 2], False, indexes=True, before=[1, 1])
pool("reversed_indexes", "MAX_POOL", F32, [1, 2, 3, 4, 2], [2, 2, 1], True, indexes=True)
