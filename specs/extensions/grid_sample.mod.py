"""The answers sample a copy of the image that NumPy has padded."""

LINEAR, NEAREST, CUBIC = range(3)
ZEROS, EDGE, REFLECTION = range(3)
MARGIN = 24


def weights(positions, size, sampling):
    """Of every padded pixel along one axis, for each position."""
    pixels = np.arange(-MARGIN, size + MARGIN)
    if sampling == NEAREST:
        return 1.0 * (np.round(positions)[:, None] == pixels)
    d = np.abs(positions[:, None] - pixels)
    if sampling == LINEAR:
        return np.maximum(1 - d, 0)
    near, far = 1.25 * d**3 - 2.25 * d**2 + 1, -0.75 * d**3 + 3.75 * d**2 - 6 * d + 3
    return np.select([d <= 1, d < 2], [near, far])


def sampled(image, grid, sampling, beyond, aligned):
    mode = ["constant", "edge", "reflect" if aligned else "symmetric"][beyond]
    padded = np.pad(image, [(0, 0)] + [(MARGIN, MARGIN)] * (image.ndim - 1), mode)
    points = grid.reshape(-1, image.ndim - 1)
    result = np.repeat(padded[None], len(points), 0)
    for coordinates, size in zip(points.T, image.shape[:0:-1], strict=False):
        share = (coordinates + 1) / 2
        positions = share * (size - 1) if aligned else share * size - 0.5
        result = np.einsum("p...x,px->p...", result, weights(positions, size, sampling))
    return result.T.reshape(len(image), *grid.shape[:-1])


def case(name, sizes, points, sampling, beyond, aligned, kind=("TENSOR_FLOAT32", np.float32)):
    images = np.random.randint(-8, 9, [2, 3, *sizes]) / 4
    grids = (2 * np.random.randint(-64, 64, [2, *points, len(sizes)]) + 1) / 64
    answer = np.stack(
        [sampled(*pair, sampling, beyond, aligned) for pair in zip(images, grids, strict=False)]
    )
    x, grid = Input("x", (kind[0], list(images.shape))), Input("grid", (kind[0], list(grids.shape)))
    y = Output("y", (kind[0], list(answer.shape)))
    model = Model().Operation("GRID_SAMPLE", x, grid, sampling, beyond, aligned).To(y)
    Example({x: images, grid: grids, y: answer.astype(kind[1])}, model=model, name=name)


for sampling, word in enumerate(("linear", "nearest", "cubic")):
    for beyond, place in enumerate(("zeros", "edge", "reflection")):
        case(f"{word}_{place}", [4, 5], [3, 4], sampling, beyond, (sampling + beyond) % 2 == 0)
case("line", [6], [9], CUBIC, REFLECTION, False)
case("volume", [2, 3, 4], [2, 1, 3], LINEAR, EDGE, True, ("TENSOR_FLOAT64", np.float64))
