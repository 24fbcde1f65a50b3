"""The workloads in NumPy and SciPy, as someone who cares for speed would write them.

Where the fastest form depends on the machine or the size, there are several.
"""

import functools
import os
from collections.abc import Callable

import numpy as np
import scipy.fft
import scipy.sparse
import scipy.special

from bench.cpu_inputs import Array

Results = tuple[Array, ...]


def _distinct(ids: Array) -> Array:
    """Several times as fast as np.unique, since a sort of 32-bit keys is vectorized."""
    ordered = ids.astype(np.int32).ravel()
    ordered.sort()
    is_first = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:])
    return ordered.compress(is_first).astype(np.int64)


def _compacted(ids: Array, limit: int) -> tuple[Array, Array]:
    """The distinct ids, and the place of each id among them."""
    distinct = _distinct(ids)
    places = np.empty(limit, np.int32)
    places[distinct] = np.arange(len(distinct), dtype=np.int32)
    return distinct, places.take(ids.ravel())


def _embedding(table: Array, m: Array, v: Array, head: Array, ids: Array, labels: Array) -> Results:
    rows, places = _compacted(ids, len(table))
    offsets = np.arange(0, ids.size + 1, ids.shape[1], dtype=np.int32)
    parts = np.ones(ids.size, np.float32), places, offsets
    bags = scipy.sparse.csr_array(parts, shape=(len(ids), len(rows)))
    w = table.take(rows, 0)
    logits = bags @ w @ head
    loss = np.mean(np.logaddexp(0, logits) - logits * labels)
    grad = bags.T @ np.outer((scipy.special.expit(logits) - labels) / len(labels), head)
    norm = float(np.linalg.norm(grad))
    if np.isfinite(norm):
        grad *= 0.1 / max(norm, 1)
        mean, variance = m.take(rows, 0), v.take(rows, 0)
        mean *= 0.9
        mean += grad
        grad *= grad
        grad *= 0.1
        variance *= 0.999
        variance += grad
        m[rows], v[rows] = mean, variance
        np.sqrt(variance, out=variance)
        variance += 1e-8
        mean /= variance
        mean *= 1e-3
        w *= 1 - 1e-5
        w -= mean
        table[rows] = w
    return (loss,)


def _pull(table: Array, ids: Array) -> Results:
    rows = _distinct(ids)
    return rows, table.take(rows, 0)


def _filter(x: Array, score: Array, cut: Array) -> Results:
    terms = x.compress(score < cut, 0)
    terms -= terms.max(1, keepdims=True)
    np.exp(terms, out=terms)
    sums = terms @ np.ones(x.shape[1], np.float32)
    # A row's largest term is 1.
    confident = np.flatnonzero(1 / sums > 0.1)
    probs = terms.take(confident, 0)
    probs /= sums[confident, None]
    return confident, probs


def _overlap(first: Array, second: Array) -> Array:
    """Which pairs suppress each other. A box is a column of x1, y1, x2, y2 and its area."""
    sides = np.minimum(first[2:4, :, None], second[2:4, None])
    sides -= np.maximum(first[:2, :, None], second[:2, None])
    np.maximum(sides, 0, out=sides)
    shared = sides[0] * sides[1]
    overlap: Array = shared / (first[4, :, None] + second[4] - shared) > 0.7
    return overlap


def _suppress(boxes: Array, limit: int) -> Array:
    """Settles a tile of boxes at a time, and stops at the limit."""
    kept = boxes[:, :0]
    for first in range(0, boxes.shape[1], 128):
        tile = boxes[:, first : first + 128]
        tile = tile.compress(~_overlap(kept, tile).any(0), 1)
        beats = np.triu(_overlap(tile, tile), 1)
        is_out = np.zeros(len(beats), bool)
        for box in np.flatnonzero(beats.any(1)).tolist():
            if not is_out[box]:
                is_out |= beats[box]
        kept = np.concatenate([kept, tile.compress(~is_out, 1)], 1)
        if kept.shape[1] >= limit:
            break
    return kept[:4, :limit].T


def _detect(anchors: Array, deltas: Array, scores: Array) -> Results:
    proposals = []
    for image, losses in enumerate(-scores):
        top = losses.argpartition(5999)[:6000]
        top = top[losses[top].argsort()]
        anchor, delta = (each[image].take(top, 0).T.copy() for each in (anchors, deltas))
        centre = anchor[:2] + delta[:2] * anchor[2:]
        half = 0.5 * anchor[2:] * np.exp(delta[2:])
        corners = np.concatenate([centre - half, centre + half]).clip(0, 800)
        width, height = corners[2:] - corners[:2]
        boxes = np.vstack([corners, width * height]).compress(np.minimum(width, height) >= 16, 1)
        proposals.append(_suppress(boxes, 300))
    return np.concatenate(proposals), np.array([len(each) for each in proposals])


def _logistic(w: Array, x: scipy.sparse.csr_array, labels: Array, *, compacts: bool) -> Results:
    residual = scipy.special.expit(x @ w) - labels
    if compacts:
        touched, places = _compacted(x.indices, len(w))
        parts = x.data, places, x.indptr.astype(np.int32)
        grad = scipy.sparse.csc_array(parts, shape=(len(touched), len(labels))) @ residual
    else:
        touched = _distinct(x.indices)
        grad = (x.T @ residual).take(touched)
    w[touched] -= 0.1 / len(labels) * grad
    return touched, grad


def _peaks(signals: Array, window: Array, *, is_threaded: bool) -> Results:
    workers = len(os.sched_getaffinity(0)) if is_threaded else 1
    parts = scipy.fft.rfft(signals * window, overwrite_x=True, workers=workers).view(np.float32)
    parts *= parts
    power = parts[:, ::2] + parts[:, 1::2]
    where = np.flatnonzero(power > 5 * power.mean(1, keepdims=True))
    return np.stack(np.divmod(where, power.shape[1]), 1), power.take(where)


FORMS: dict[str, list[Callable[..., Results]]] = {
    "embedding": [_embedding],
    "pull": [_pull],
    "host_pull": [_pull],
    "filter": [_filter],
    "detect": [_detect],
    "logistic": [functools.partial(_logistic, compacts=each) for each in (False, True)],
    "peaks": [functools.partial(_peaks, is_threaded=each) for each in (False, True)],
}
