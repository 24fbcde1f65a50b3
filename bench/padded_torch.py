"""The workloads as an expert rewrites them for a CUDA graph: fixed shapes, and no host stop.

Results that depend on the data are padded, and followed by their live count.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from bench.inputs import Tensors
from bench.workloads import CONFIDENCE, adamw, power_of


def _unique(ids: Tensor) -> Tensors:
    """Sorted distinct ids padded with the largest, the inverse, and the count."""
    ordered, order = ids.flatten().sort()
    rank = torch.cat([ordered.new_zeros(1), (ordered[1:] != ordered[:-1]).cumsum(0)])
    rows = ordered[-1].repeat(len(ordered)).scatter(0, rank, ordered)
    return rows, torch.empty_like(rank).scatter(0, order, rank), rank[-1] + 1


def _embedding(
    table: Tensor, m: Tensor, v: Tensor, head: Tensor, ids: Tensor, labels: Tensor
) -> Tensors:
    logits = (table[ids].sum(1) * head).sum(1)
    loss = binary_cross_entropy_with_logits(logits, labels)
    pooled_grad = ((logits.sigmoid() - labels) / len(labels))[:, None] * head
    rows, slot, count = _unique(ids)
    grad = table.new_zeros(len(rows), table.shape[1])
    grad.index_add_(0, slot, pooled_grad.repeat_interleave(ids.shape[1], 0))
    norm = grad.norm()
    # Padding repeats the last row's update, so its duplicate writes agree.
    grad = grad[torch.arange(len(rows), device=rows.device).minimum(count - 1)]
    old = table[rows], m[rows], v[rows]
    new = adamw(*old, grad * (1.0 / norm).clamp(max=1.0))
    for state, before, after in zip((table, m, v), old, new, strict=True):
        state[rows] = torch.where(torch.isfinite(norm), after, before)
    return (loss,)


def _pull(table: Tensor, ids: Tensor) -> Tensors:
    rows, _, count = _unique(ids)
    return rows, table[rows], count


def _filter(x: Tensor, score: Tensor, cut: Tensor) -> Tensors:
    first = torch.nonzero_static(score < cut, size=len(x), fill_value=-1)[:, 0]
    probs = x[first].softmax(1)
    keep = (probs.amax(1) > CONFIDENCE) & (first >= 0)
    confident = torch.nonzero_static(keep, size=len(x), fill_value=0)[:, 0]
    return confident, probs[confident], keep.sum()


def _logistic(
    w: Tensor, offsets: Tensor, columns: Tensor, values: Tensor, labels: Tensor
) -> Tensors:
    row = torch.searchsorted(offsets, torch.arange(len(values), device=w.device), right=True) - 1
    residual = torch.zeros_like(labels).index_add_(0, row, values * w[columns]).sigmoid() - labels
    touched, slot, count = _unique(columns)
    grad = torch.zeros_like(values).index_add_(0, slot, values * residual[row])
    w.index_add_(0, touched, grad, alpha=-0.1 / len(labels))
    return touched, grad, count


def _peaks(signals: Tensor, window: Tensor) -> Tensors:
    power = power_of(signals, window)
    mask = power > 5 * power.mean(1, keepdim=True)
    where = torch.nonzero_static(mask, size=mask.numel(), fill_value=0)
    return where, power[where[:, 0], where[:, 1]], mask.sum()


STEPS: dict[str, Callable[..., Tensors]] = {
    "embedding": _embedding,
    "pull": _pull,
    "filter": _filter,
    "logistic": _logistic,
    "peaks": _peaks,
}
