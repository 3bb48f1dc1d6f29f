"""The images are planes, so the mean of a cell's samples is the plane's height at its centre."""


def plane(batch, channel, y, x):
    return 10 * batch + (channel + 1) * y - 0.5 * x


def case(name, regions, batches, scale, samples, half_pixel, answer=None):
    images = np.fromfunction(plane, (2, 2, 8, 9))
    if answer is None:
        answer = np.zeros((len(regions), 2, 2, 3))
        for index, (left, top, right, bottom) in enumerate(
            np.array(regions) * scale - half_pixel / 2
        ):
            channel, row, column = np.indices((2, 2, 3))
            y, x = (
                top + (row + 0.5) * (bottom - top) / 2,
                left + (column + 0.5) * (right - left) / 3,
            )
            answer[index] = plane(batches[index], channel, y, x)
    x = Input("x", ("TENSOR_FLOAT32", [2, 2, 8, 9]))
    boxes = Input("regions", ("TENSOR_FLOAT32", [len(regions), 4]))
    indices = Input("batch_indices", ("TENSOR_INT32", [len(regions)]))
    y = Output("y", ("TENSOR_FLOAT32", list(answer.shape)))
    model = (
        Model()
        .Operation("ALIGN_REGIONS", x, boxes, indices, 2, 3, scale, samples, half_pixel)
        .To(y)
    )
    Example({x: images, boxes: regions, indices: batches, y: answer}, model=model, name=name)


case("adaptive", [[1, 1, 7, 6], [2.5, 3, 4, 5]], [1, 0], 1.0, 0, True)
case("scaled", [[0, 2, 12, 10], [4, 4, 16, 14]], [0, 1], 0.5, 2, False)
case("outside", [[-30, 1, -6, 5], [1, 20, 7, 28]], [0, 1], 1.0, 2, True, np.zeros((2, 2, 2, 3)))
# A region grows to one pixel, and a sample just beyond the image takes its edge.
case(
    "at_the_corner",
    [[8, 7, 8, 7]],
    [1],
    1.0,
    1,
    False,
    np.fromfunction(lambda _, c, *__: plane(1, c, 7, 8), (1, 2, 2, 3)),
)
