"""Suppression and region proposals, in NumPy."""

import itertools

import numpy as np

from support.ordering import stable_order


def best_first(scores):
    """Ties go to the lower index, and NaN comes last."""
    return np.argsort(-scores, kind="stable")


def walk(boxes, threshold, order, limit=None, classes=None, margin=0):
    """The boxes that survive, in the arithmetic of their own type, and how near to the threshold
    an overlap came."""
    areas = np.prod(boxes[:, 2:] - boxes[:, :2] + margin, 1)
    kept, nearest = [], np.inf
    for box in order:
        if len(kept) == limit:
            break
        rivals = np.array(kept, np.int64)
        if classes is not None:
            rivals = rivals[classes[rivals] == classes[box]]
        low = np.maximum(boxes[rivals, :2], boxes[box, :2])
        high = np.minimum(boxes[rivals, 2:], boxes[box, 2:])
        shared = np.prod(np.maximum(high - low + margin, 0), 1)
        with np.errstate(all="ignore"):
            overlaps = shared / (areas[rivals] + areas[box] - shared)
        nearest = np.fmin.reduce(abs(overlaps - threshold), initial=nearest)
        if not np.any(overlaps > threshold):
            kept.append(box)
    return np.array(kept, np.int64), nearest


def nms(boxes, threshold, scores=None, valid=None, classes=None, limit=None):
    """The two results of `graph.nms` for a batch."""
    images, count = boxes.shape[:2]
    kept = []
    for image in range(images):
        order = np.arange(count) if scores is None else stable_order(scores[image], descending=True)
        order = order if valid is None else order[valid[image][order]]
        ids = None if classes is None else classes[image]
        kept.append(image * count + walk(boxes[image], threshold, order, limit, ids)[0])
    return np.concatenate([np.zeros(0, np.int64), *kept]), np.array([*map(len, kept)], np.int64)


def make_anchors(stride, ratios, scales):
    anchors = []
    for ratio, scale in itertools.product(ratios, scales):
        width = np.floor(np.sqrt(np.floor(stride**2 / ratio)) + 0.5)
        reach = (np.array([width, np.floor(width * ratio + 0.5)]) * scale - 1) / 2
        anchors.append((stride - 1) / 2 + np.concatenate([-reach, reach]))
    return np.array(anchors)


def propose(
    cls,
    deltas,
    info,
    *,
    threshold=0.7,
    pre_n=6000,
    post_n=300,
    min_size=16,
    stride=16,
    scales=(4, 8, 16, 32),
    ratios=(0.5, 1, 2),
    iou_loss=False,
):
    """One image in float64: its boxes, scores and count, and how near a decision came to its
    threshold."""
    anchors = make_anchors(stride, ratios, scales)
    y, x, a = np.indices((*cls.shape[1:], len(anchors))).reshape(3, -1)
    boxes = anchors[a] + stride * np.stack([x, y, x, y], 1)
    scores = cls[len(anchors) + a, y, x]
    moves = np.stack([deltas[4 * a + j, y, x] for j in range(4)], 1).astype(np.float64)
    if iou_loss:
        boxes += moves
    else:
        sides = boxes[:, 2:] - boxes[:, :2] + 1
        centre = moves[:, :2] * sides + boxes[:, :2] + (sides - 1) / 2
        reach = (np.exp(moves[:, 2:]) * sides - 1) / 2
        boxes = np.concatenate([centre - reach, centre + reach], 1)
    height, width, scale = info.astype(np.float64)
    boxes = np.fmax(np.fmin(boxes, np.array([width, height] * 2) - 1), 0)
    scores[(y >= np.trunc(height / stride)) | (x >= np.trunc(width / stride))] = -1
    sides, least = boxes[:, 2:] - boxes[:, :2] + 1, min_size * scale
    small = np.any(sides < least, 1)
    scores[small] = -1
    boxes[small] += least / 2 * np.array([-1, -1, 1, 1])
    order = best_first(scores)[: pre_n if pre_n > 0 else None]
    kept, nearest = walk(boxes, threshold, order, post_n, margin=1)
    rows = np.resize(kept, post_n)
    return boxes[rows], scores[rows], len(kept), min(nearest, abs(sides - least).min())


def detect_step(anchors, deltas, scores):
    """examples/detect.mlir in float64: each image's boxes, and how near a decision came to its
    threshold."""
    anchors, deltas = anchors.astype(np.float64), deltas.astype(np.float64)
    centre = anchors[..., :2] + deltas[..., :2] * anchors[..., 2:]
    half = 0.5 * anchors[..., 2:] * np.exp(deltas[..., 2:])
    decoded = np.concatenate([centre - half, centre + half], 2).clip(0, 800)
    proposals, nearest = [], np.inf
    for boxes, image_scores in zip(decoded, scores, strict=True):
        top = best_first(image_scores)[:6000]
        sides = boxes[top, 2:] - boxes[top, :2]
        kept, gap = walk(boxes, 0.7, top[np.all(sides >= 16, 1)], 300)
        proposals.append(boxes[kept])
        nearest = min(nearest, gap, abs(sides - 16).min(initial=np.inf))
    return proposals, nearest
