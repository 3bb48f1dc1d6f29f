"""Bounding boxes: their decoding and non-maximum suppression."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .operands import Array
from .table import answer
from .windows import to_nhwc

HARD, LINEAR, GAUSSIAN = 0, 1, 2


def _decode(centres: Array, sizes: Array, deltas: Array) -> Array:
    centres = centres + deltas[..., :2] * sizes
    sizes = sizes * np.exp(deltas[..., 2:4])
    return np.concatenate([centres - sizes / 2, centres + sizes / 2], -1)


def _refine(boxes: Array, deltas: Array, image_size: Array) -> Array:
    """Moves [x1, y1, x2, y2] boxes and clips them to an image of [height, width]."""
    low, high = boxes[..., :2], boxes[..., 2:]
    moved = _decode((low + high) / 2, high - low, deltas)
    return np.asarray(np.clip(moved, 0, image_size[..., [1, 0, 1, 0]]))


def _overlap(box: Array, boxes: Array) -> Array:
    """Intersection over union."""
    common = np.minimum(box[2:], boxes[:, 2:]) - np.maximum(box[:2], boxes[:, :2])
    intersection = np.maximum(common, 0).prod(1)
    union = (box[2:] - box[:2]).prod() + (boxes[:, 2:] - boxes[:, :2]).prod(1) - intersection
    return np.asarray(intersection / np.maximum(union, 1e-30))


def _suppress(
    boxes: Array, scores: Array, pending: Array, decay: Callable[[Array], Any], least: float
) -> list[tuple[float, int]]:
    """The (score, index) of each box that is kept, best first."""
    scores, pending, kept = scores.copy(), pending.copy(), []
    while pending.any():
        best = int(np.argmax(np.where(pending, scores, -np.inf)))
        kept.append((float(scores[best]), best))
        pending[best] = False
        factors = decay(_overlap(boxes[best], boxes))
        scores = scores * factors
        pending &= (factors > 0) & (scores >= least)
    return kept


def _hard(boxes: Array, scores: Array, pending: Array, iou: float) -> list[tuple[float, int]]:
    return _suppress(boxes, scores, pending, lambda overlap: overlap < iou, -np.inf)


def _best(rows: Iterable[Any], limit: int | None) -> list[Any]:
    return sorted(rows, key=lambda row: -row[0])[:limit]


def _columns(rows: list[Any], count: int) -> list[Array]:
    """Rows of a score, a box and integers, as one array for each."""
    scores, boxes, *integers = ([row[column] for row in rows] for column in range(count))
    return [np.array(scores), np.reshape(boxes, (-1, 4)), *(np.array(i, int) for i in integers)]


@answer
def axis_aligned_bbox_transform(rois: Array, deltas: Array, batches: Array, sizes: Array) -> Array:
    by_class = deltas.reshape(len(deltas), deltas.shape[1] // 4, 4)
    return _refine(rois[:, None], by_class, sizes[batches, None]).reshape(deltas.shape)


@answer
def box_with_nms_limit(scores: Array, rois: Array, batches: Array, *rest: Any) -> list[Array]:
    """Class 0 is the background. An image's boxes come by class, then by descending score."""
    threshold, limit, kernel, iou, sigma, least = rest
    decay: dict[int, Callable[[Array], Any]] = {
        HARD: lambda overlap: overlap < iou,
        LINEAR: lambda overlap: np.where(overlap < iou, 1, 1 - overlap),
        GAUSSIAN: lambda overlap: np.exp(-(overlap**2) / sigma),
    }
    rows = []
    for batch in dict.fromkeys(batches):
        found = []
        for label in range(1, scores.shape[1]):
            boxes = rois[:, 4 * label : 4 * label + 4]
            pending = (batches == batch) & (scores[:, label] > threshold)
            kept = _suppress(boxes, scores[:, label], pending, decay[kernel], least)
            found += [(score, boxes[index], label, batch) for score, index in kept]
        rows += sorted(_best(found, None if limit < 0 else limit), key=lambda row: row[2])
    return _columns(rows, 4)


@answer
def generate_proposals(scores: Array, deltas: Array, anchors: Array, *rest: Any) -> list[Array]:
    sizes, stride_y, stride_x, limit_before, limit_after, iou, least_size, nchw = rest
    scores, deltas = to_nhwc(scores, nchw), to_nhwc(deltas, nchw)
    shifts = [[x * stride_x, y * stride_y] * 2 for y, x in np.ndindex(*scores.shape[1:3])]
    placed = (np.array(shifts)[:, None] + anchors).reshape(-1, 4)
    rows = []
    for batch, size in enumerate(sizes):
        score = scores[batch].ravel()
        boxes = _refine(placed, deltas[batch].reshape(-1, 4), size)
        pending = (boxes[:, 2:] - boxes[:, :2] >= least_size).all(1)
        if limit_before > 0:
            pending[np.argsort(-score, kind="stable")[limit_before:]] = False
        kept = _best(_hard(boxes, score, pending, iou), limit_after if limit_after > 0 else None)
        rows += [(best, boxes[index], batch) for best, index in kept]
    return _columns(rows, 3)


@answer
def detection_postprocessing(
    scores: Array, deltas: Array, anchors: Array, *rest: Any
) -> list[Array]:
    """Places past the last detection hold zeros."""
    regular, limit, classes_per_box, limit_per_class, threshold, iou, with_background = rest[4:11]
    by_box = any(rest[11:])
    slots = limit * classes_per_box if by_box else limit
    all_boxes = _decode(anchors[:, :2], anchors[:, 2:], deltas[..., :4] / np.array(rest[:4]))
    images, counts = [], []
    for score, boxes in zip(scores[..., 1:], all_boxes, strict=True):
        if regular:
            found = [
                (best, boxes[index], label + with_background)
                for label, column in enumerate(score.T)
                for best, index in _hard(boxes, column, column > threshold, iou)[:limit_per_class]
            ]
        else:
            found = [
                (score[index, label], boxes[index], label + with_background)
                for _, index in _hard(boxes, score.max(1), score.max(1) > threshold, iou)
                for label in np.argsort(-score[index])[:classes_per_box]
            ]
        keeps_runs = by_box and not regular
        found = found[:slots] if keeps_runs else _best(found, limit)
        counts.append(len(found) // (classes_per_box if keeps_runs else 1))
        images.append(_columns(found + [(0.0, np.zeros(4), 0)] * (slots - len(found)), 3))
    return [*(np.stack(column) for column in zip(*images, strict=True)), np.array(counts)]
