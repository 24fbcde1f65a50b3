"""Embedding bags and AdamW in NumPy, in float64, and inputs for them."""

import numpy as np
import scipy.special


def skewed_ids(rng, rows, shape):
    """A power law, scattered over the table."""
    return (rows ** rng.random(shape)).astype(np.int64) * 2654435761 % rows


def _members(ids, offsets, padding):
    """The positions in each bag that do not hold the padding."""
    bags = map(np.arange, offsets[:-1], offsets[1:])
    return [positions[ids[positions] != padding] for positions in bags]


def embedding_bag(table, ids, offsets, mode="sum", weights=None, padding=None):
    rows = table.astype(np.float64)[ids] * (1 if weights is None else weights[:, None])
    pooled = np.zeros((len(offsets) - 1, table.shape[1]))
    for bag, members in enumerate(_members(ids, offsets, padding)):
        if len(members):
            pooled[bag] = getattr(np, mode)(rows[members], axis=0)
    return pooled


def embedding_bag_grad(g, table, ids, offsets, mode="sum", weights=None, padding=None):
    """Returns the stored ids and their rows."""
    dense, g = np.zeros(table.shape), g.astype(np.float64)
    for bag, members in enumerate(_members(ids, offsets, padding)):
        if mode == "max" and len(members):
            winners = ids[members][table[ids[members]].argmax(0)]
            dense[winners, np.arange(g.shape[1])] += g[bag]
        elif len(members):
            share = g[bag] / (len(members) if mode == "mean" else 1)
            np.add.at(
                dense, ids[members], share * (1 if weights is None else weights[members, None])
            )
    stored = np.unique(ids[ids != padding]).astype(np.int64)
    return stored, dense[stored]


def adamw(w, g, m, v, scale, lr, eta=1, decay=0, beta1=0.9, beta2=0.999, epsilon=1e-8, clip=-1):
    """Returns the new w, m and v."""
    w, g, m, v = (np.asarray(each, np.float64) for each in (w, g, m, v))
    if scale == 0 or not np.isfinite(scale):
        return w, m, v
    h = np.clip(scale * g, -clip, clip) if clip >= 0 else scale * g
    m = beta1 * m + (1 - beta1) * h
    v = beta2 * v + (1 - beta2) * h * h
    return w - eta * (lr * m / (np.sqrt(v) + epsilon) + decay * w), m, v


def embedding_step(table, m, v, head, ids, labels):
    """examples/embedding.mlir. Updates the first three, which are float64, and returns the loss."""
    logits = table[ids].sum(1) @ head
    gradient = np.zeros_like(table)
    pooled_grad = np.outer((scipy.special.expit(logits) - labels) / len(labels), head)
    np.add.at(gradient, ids, pooled_grad[:, None])
    norm, rows = np.linalg.norm(gradient), np.unique(ids)
    if np.isfinite(norm):
        table[rows], m[rows], v[rows] = adamw(
            table[rows], gradient[rows], m[rows], v[rows], 1 / max(norm, 1), 1, 1e-3, 0.01
        )
    return np.mean(np.logaddexp(0, logits) - logits * labels)
