"""RESIZE, as a matrix for each axis."""

from nnapi_testgen.answers import (
    F16,
    F32,
    I32,
    U8,
    Samples,
    declare,
    example,
    omitted,
    refused,
    tensor,
)

HALF_DOWN, HALF_UP, BELOW, ABOVE, LINEAR, CUBIC = range(6)
HALF_PIXEL, SYMMETRIC, OR_FIRST, CORNERS, ASYMMETRIC, CENTERS, CROP = range(7)
STRETCH, NOT_LARGER, NOT_SMALLER = range(3)
OUTSIDE, A = 9.0, -0.5
draw = Samples(109)


def positions(old, new, scale, coordinates, start, end):
    x = np.arange(new)
    return {
        HALF_PIXEL: (x + 0.5) / scale - 0.5,
        SYMMETRIC: old / 2 * (1 - new / (old * scale)) + (x + 0.5) / scale - 0.5,
        OR_FIRST: ((x + 0.5) / scale - 0.5) * (new > 1),
        CORNERS: np.linspace(0, old - 1, new),
        ASYMMETRIC: x / scale,
        CENTERS: (x + 0.5) / scale,
        CROP: np.linspace(start, end, new) * (old - 1),
    }[coordinates]


def sampling(old, at, interpolation, narrowing, excludes):
    if interpolation < LINEAR:
        at = np.round(at, 9)
        nearest = (np.ceil(at - 0.5), np.floor(at + 0.5), np.floor(at), np.ceil(at))[interpolation]
        return np.eye(old)[np.clip(nearest, 0, old - 1).astype(int)]
    taps = np.arange(old) if excludes else np.arange(-20, old + 20)
    d = np.abs(taps - at[:, None]) * narrowing
    cubic = np.where(
        d <= 1, (A + 2) * d**3 - (A + 3) * d**2 + 1, A * (d - 1) * (d - 2) ** 2 * (d < 2)
    )
    weights = np.maximum(1 - d, 0) if interpolation == LINEAR else cubic
    return weights / weights.sum(1, keepdims=True) @ np.eye(old)[np.clip(taps, 0, old - 1)]


def resize(
    name,
    type_,
    shape,
    axes,
    wanted,
    interpolation,
    coordinates,
    aspect=STRETCH,
    antialias=False,
    excludes=False,
    region=None,
):
    x = draw.tensor(type_, shape)
    olds, by_scale = np.take(shape, axes), isinstance(wanted[0], float)
    scales = np.array(wanted) if by_scale else wanted / olds
    news = (olds * scales).astype(int) if by_scale else wanted
    if aspect:
        scales[:] = scales.min() if aspect == NOT_LARGER else scales.max()
        news = (olds * scales + 0.5).astype(int)
    y, outside = x.real, []
    for axis, old, new, scale, ends in zip(
        axes, olds, news, scales, np.reshape(region or [0] * 2 * len(axes), [2, -1]).T, strict=False
    ):
        at = positions(old, new, scale, coordinates, *ends)
        matrix = sampling(old, at, interpolation, min(scale, 1) if antialias else 1, excludes)
        y = np.moveaxis(np.tensordot(matrix, y, (1, axis)), 0, axis)
        outside.append((coordinates == CROP) & ((at < 0) | (at > old - 1)))
    for axis, lost in zip(axes, outside, strict=False):
        np.moveaxis(y, axis, 0)[lost] = OUTSIDE
    lists = (
        (omitted(I32), tensor(F32, wanted).as_constant()) if by_scale else (wanted, omitted(F32))
    )
    a, fill = (tensor("FLOAT32", each).as_constant() for each in (A, OUTSIDE))
    box = tensor(F32, region).as_constant() if region else omitted(F32)
    options = [interpolation, coordinates, False, aspect, antialias, excludes, a, box, fill]
    example(
        name, declare("RESIZE", x, axes, *lists, *options, result=tensor(x.encoding, y))
    ).DisableLifeTimeVariation()


for interpolation in range(6):
    for coordinates in range(6):
        resize(
            f"mode_{interpolation}_{coordinates}",
            F32,
            [1, 4, 5, 2],
            [1, 2],
            [2.0, 0.75],
            interpolation,
            coordinates,
        )
for type_ in (F32, F16, U8):
    resize("planes", type_, [2, 2, 3, 2], [2, 3], [7, 4], BELOW, ASYMMETRIC)
    resize("volume", type_, [1, 2, 3, 4], [-1, 1, 2], [3, 4, 5], LINEAR, HALF_PIXEL)
resize("line", F32, [2, 3, 5], [2], [12], LINEAR, CORNERS)
resize("apart", F32, [3, 2, 4], [0, 2], [5, 1], LINEAR, OR_FIRST)
for interpolation in (HALF_DOWN, LINEAR, CUBIC):
    resize(
        f"antialias_{interpolation}",
        F32,
        [9, 7],
        [0, 1],
        [4, 9],
        interpolation,
        HALF_PIXEL,
        antialias=True,
    )
    resize(
        f"crop_{interpolation}",
        F32,
        [5, 6],
        [0, 1],
        [4, 3],
        interpolation,
        CROP,
        region=[0.2, -0.3, 1.2, 0.85],
    )
resize("excluding", F32, [4, 5], [1], [1.75], CUBIC, HALF_PIXEL, excludes=True)
for aspect in (NOT_LARGER, NOT_SMALLER):
    resize(f"aspect_{aspect}", F32, [4, 6], [0, 1], [3, 8], LINEAR, HALF_PIXEL, aspect)

x = draw.tensor(F32, [2, 3])
refused("axis_twice", "RESIZE", x, [1, -1], [3, 3], omitted(F32), LINEAR, HALF_PIXEL, result=x)
refused("no_sizes", "RESIZE", x, [1], omitted(I32), omitted(F32), LINEAR, HALF_PIXEL, result=x)
