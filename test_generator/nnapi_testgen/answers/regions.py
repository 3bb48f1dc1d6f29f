"""Operations that read a feature map inside regions of interest."""

import math
from typing import Any

import numpy as np

from .operands import Array
from .resize import interpolation
from .table import answer
from .windows import from_nhwc, to_nhwc


def _bin_averages(low: float, high: float, bins: int, samples: int, size: int) -> Array:
    samples = samples or max(1, math.ceil((high - low) / bins))
    positions = low + (np.arange(bins * samples) + 0.5) * (high - low) / (bins * samples)
    return np.asarray(interpolation(positions.reshape(bins, samples), size).mean(1))


@answer
def roi_align(x: Array, rois: Array, batches: Array, *rest: Any) -> Array:
    height, width, ratio_y, ratio_x, samples_y, samples_x, nchw = rest
    x = to_nhwc(x, nchw)
    y = np.zeros((len(rois), height, width, x.shape[3]))
    for roi, (x1, y1, x2, y2) in enumerate(rois / np.array([ratio_x, ratio_y] * 2)):
        rows = _bin_averages(y1, max(y2, y1 + 1), height, samples_y, x.shape[1])
        columns = _bin_averages(x1, max(x2, x1 + 1), width, samples_x, x.shape[2])
        y[roi] = np.einsum("ih,jw,hwc->ijc", rows, columns, x[batches[roi]])
    return from_nhwc(y, nchw)


def _whole_bins(low: float, high: float, bins: int) -> list[slice]:
    """Both ends round to pixels that are inside the region, and each bin rounds outward."""
    first = math.floor(low + 0.5)
    size = math.floor(high + 0.5) - first + 1
    return [slice(first + i * size // bins, first - (i + 1) * size // -bins) for i in range(bins)]


@answer
def roi_pooling(x: Array, rois: Array, batches: Array, *rest: Any) -> Array:
    height, width, ratio_y, ratio_x, nchw = rest
    x = to_nhwc(x, nchw)
    y = np.zeros((len(rois), height, width, x.shape[3]))
    for roi, (x1, y1, x2, y2) in enumerate(rois / np.array([ratio_x, ratio_y] * 2)):
        for i, rows in enumerate(_whole_bins(y1, y2, height)):
            for j, columns in enumerate(_whole_bins(x1, x2, width)):
                pixels = x[batches[roi], rows, columns]
                y[roi, i, j] = pixels.max((0, 1)) if pixels.size else 0
    return from_nhwc(y, nchw)


def _peak(heatmap: Array) -> tuple[float, Array]:
    """The summit of the quadratic through the largest pixel's neighbours, and its [x, y]."""
    row, column = np.unravel_index(heatmap.argmax(), heatmap.shape)
    near = np.pad(heatmap, 1, "reflect")[row : row + 3, column : column + 3]
    gradient = np.array([near[1, 2] - near[1, 0], near[2, 1] - near[0, 1]]) / 2
    twist = (near[0, 0] - near[0, 2] - near[2, 0] + near[2, 2]) / 4
    hessian = np.array([[np.diff(near[1], 2)[0], twist], [twist, np.diff(near[:, 1], 2)[0]]])
    offset = np.zeros(2)
    if abs(np.linalg.det(hessian)) > 1e-4:
        offset = -np.linalg.solve(hessian, gradient)
    offset = offset / max(1, np.abs(offset).max() / 1.5)
    score = near[1, 1] + gradient @ offset + offset @ hessian @ offset / 2
    return float(score), np.array([column, row]) + offset


@answer
def heatmap_max_keypoint(heatmaps: Array, boxes: Array, nchw: bool) -> list[Array]:
    heatmaps = to_nhwc(heatmaps, nchw)
    count, size, _, keypoints = heatmaps.shape
    scores, places = np.zeros((count, keypoints)), np.zeros((count, keypoints, 2))
    for box, keypoint in np.ndindex(count, keypoints):
        scores[box, keypoint], pixel = _peak(heatmaps[box, :, :, keypoint])
        low, high = boxes[box, :2], boxes[box, 2:]
        places[box, keypoint] = low + (pixel + 0.5) / size * (high - low)
    return [scores, places]
