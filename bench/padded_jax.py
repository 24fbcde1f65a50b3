"""The workloads in JAX, with `size=` and 32-bit ids.

Each returns its new state, and then its results as bench.padded_torch does. Padding ids lie
outside the table, so that updates drop them.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
from jax import Array

from bench.workloads import CONFIDENCE, adamw

Arrays: TypeAlias = tuple[Array, ...]


def _unique(ids: Array, limit: int) -> Arrays:
    rows, slot = jnp.unique(ids.ravel(), return_inverse=True, size=ids.size, fill_value=limit)
    return rows, slot, (rows < limit).sum()


def _embedding(table: Array, m: Array, v: Array, head: Array, ids: Array, labels: Array) -> Arrays:
    logits = (table[ids].sum(1) * head).sum(1)
    loss = (jax.nn.softplus(logits) - logits * labels).mean()
    pooled_grad = ((jax.nn.sigmoid(logits) - labels) / len(labels))[:, None] * head
    rows, slot, _ = _unique(ids, len(table))
    grad = jax.ops.segment_sum(jnp.repeat(pooled_grad, ids.shape[1], 0), slot, ids.size)
    norm = jnp.linalg.norm(grad)
    new = adamw(table[rows], m[rows], v[rows], grad * jnp.minimum(1 / norm, 1))
    rows = jnp.where(jnp.isfinite(norm), rows, len(table))
    states = zip((table, m, v), new, strict=True)
    # Only the dropped ids repeat. Without that promise, XLA stores atomically.
    updated = (old.at[rows].set(after, mode="drop", unique_indices=True) for old, after in states)
    return *updated, loss


def _pull(table: Array, ids: Array) -> Arrays:
    rows, _, count = _unique(ids, len(table))
    return rows, table[rows], count


def _filter(x: Array, score: Array, cut: Array) -> Arrays:
    (first,) = jnp.nonzero(score < cut, size=len(x), fill_value=-1)
    probs = jax.nn.softmax(x[first], 1)
    keep = (probs.max(1) > CONFIDENCE) & (first >= 0)
    (confident,) = jnp.nonzero(keep, size=len(x))
    return confident, probs[confident], keep.sum()


def _logistic(w: Array, offsets: Array, columns: Array, values: Array, labels: Array) -> Arrays:
    row = jnp.repeat(jnp.arange(len(labels)), jnp.diff(offsets), total_repeat_length=len(values))
    logits = jax.ops.segment_sum(values * w[columns], row, len(labels), indices_are_sorted=True)
    residual = jax.nn.sigmoid(logits) - labels
    touched, slot, count = _unique(columns, len(w))
    grad = jax.ops.segment_sum(values * residual[row], slot, len(values))
    return w.at[touched].add(-0.1 / len(labels) * grad, mode="drop"), touched, grad, count


def _peaks(signals: Array, window: Array) -> Arrays:
    spectra = jnp.fft.rfft(signals * window)
    power = spectra.real**2 + spectra.imag**2
    mask = power > 5 * power.mean(1, keepdims=True)
    where = jnp.argwhere(mask, size=mask.size)
    return where, power[where[:, 0], where[:, 1]], mask.sum()


class Step(NamedTuple):
    function: Callable[..., Arrays]
    # How many of the leading arguments are state.
    states: int = 0


STEPS = {
    "embedding": Step(_embedding, states=3),
    "pull": Step(_pull),
    "filter": Step(_filter),
    "logistic": Step(_logistic, states=1),
    "peaks": Step(_peaks),
}
