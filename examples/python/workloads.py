"""The benchmark's steps, traced. Each is a twin of the .mlir file of its name in the parent folder.

They take arrays of any library and size, on the CPU or on a GPU, and never stop the host.
"""

from typing import Any

import numpy as np

import sluice
from sluice import Tracer, nn

Pair = tuple[Any, Any]


@sluice.jit(max_host_syncs=0)
def embedding(
    table: Tracer, m: Tracer, v: Tracer, head: Tracer, ids: Tracer, labels: Tracer
) -> Any:
    """Pooled lookup, logistic loss, clipped row-sparse gradient, and lazy AdamW in place."""
    logits = nn.embedding_bag(table, ids) @ head
    residual = (nn.sigmoid(logits) - labels) / labels.shape[0]
    pooled_gradient = residual[:, None] * head
    loss = np.mean(np.maximum(logits, 0) - logits * labels + np.log1p(np.exp(-abs(logits))))
    gradient = nn.embedding_bag_grad(pooled_gradient, ids, table.shape[0])
    # A norm that is not finite gives 0 or NaN, and AdamW skips the step.
    scale = np.minimum(1 / np.linalg.norm(gradient.values), 1)
    sluice.optim.adamw(table, gradient, m, v, scale=scale, eta=1e-3, decay=0.01)
    return loss


@sluice.jit(max_host_syncs=0)
def pull(table: Tracer, ids: Tracer) -> Pair:
    """Each row that the ids name, once."""
    rows = sluice.unique(ids)
    return rows, table[rows]


@sluice.jit(max_host_syncs=0, place={"table": "host"})
def host_pull(table: Tracer, ids: Tracer) -> Any:
    """The same, from a table that stays in host memory."""
    return pull(table, ids)


@sluice.jit(max_host_syncs=0)
def filter(x: Tracer, score: Tracer, cut: float) -> Pair:
    """Two filters in a chain, with dense work on what survives each."""
    probs = nn.softmax(x[score < cut], axis=1)
    confident = np.flatnonzero(probs.max(axis=1) > 0.1)
    return confident, probs[confident]


@sluice.jit(max_host_syncs=0)
def detect(anchors: Tracer, deltas: Tracer, scores: Tracer) -> Pair:
    """Region proposals: best 6,000, decode, clip, drop small boxes, NMS at 0.7, best 300."""
    _, top = sluice.topk(scores, np.minimum(scores.shape[1], 6000))
    anchor, delta = (
        np.take_along_axis(x.reshape(*scores.shape, 4), top[..., None], 1)
        for x in (anchors, deltas)
    )
    centre = anchor[..., :2] + delta[..., :2] * anchor[..., 2:]
    half = 0.5 * anchor[..., 2:] * np.exp(delta[..., 2:])
    boxes = np.concatenate([centre - half, centre + half], 2).clip(0, 800)
    large = (boxes[..., 2:] - boxes[..., :2] >= 16).all(2)
    kept, counts = sluice.vision.nms(boxes, 0.7, valid=large, limit=300)
    return boxes.reshape(-1, 4)[kept], counts


@sluice.jit(max_host_syncs=0)
def logistic(w: Tracer, x: Tracer, labels: Tracer) -> Pair:
    """Logistic regression on a CSR batch. It updates only the weights of the batch's features."""
    gradient = x.T @ (nn.sigmoid(x @ w) - labels)
    w -= 0.1 / labels.shape[0] * gradient
    return gradient.ids, gradient.values


@sluice.jit(max_host_syncs=0)
def peaks(signals: Tracer, window: Tracer) -> Pair:
    """A windowed FFT, and then the bins whose power exceeds five times their signal's mean."""
    spectra = np.fft.rfft(signals * window)
    power = spectra.real**2 + spectra.imag**2
    where = np.argwhere(power > 5 * power.mean(axis=1, keepdims=True))
    return where, power[where[:, 0], where[:, 1]]
