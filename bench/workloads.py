"""The workloads, as the PyTorch code that a user would write. examples/NAME.mlir is each in Sluice.

These functions define what each workload means.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, embedding_bag
from torchvision.ops import batched_nms, nms

from bench.cases import CANDIDATES
from bench.inputs import DEVICE, Tensors

CONFIDENCE = 0.1
OVERLAP = 0.7
PROPOSALS = 300


def backward(pooled: Tensor, head: Tensor, ids: Tensor, labels: Tensor) -> Tensors:
    """The logistic loss, the table's rows that it depends on, and their gradient."""
    logits = pooled @ head
    loss = binary_cross_entropy_with_logits(logits, labels)
    pooled_grad = ((logits.sigmoid() - labels) / len(labels))[:, None] * head
    rows, slot = torch.unique(ids, return_inverse=True)
    grad = head.new_zeros(len(rows), len(head))
    grad.index_add_(0, slot.flatten(), pooled_grad.repeat_interleave(ids.shape[1], 0))
    return loss, rows, grad


def embedding_step(
    table: Tensor, m: Tensor, v: Tensor, head: Tensor, ids: Tensor, labels: Tensor
) -> Tensors:
    """Pooled lookup, logistic loss, clipped row-sparse gradient, and lazy AdamW in place."""
    loss, rows, grad = backward(embedding_bag(ids, table, mode="sum"), head, ids, labels)
    norm = grad.norm()
    if torch.isfinite(norm):
        grad = grad * (1.0 / norm).clamp(max=1.0)
        table[rows], m[rows], v[rows] = adamw(table[rows], m[rows], v[rows], grad)
    return (loss,)


def mixed_embedding_step(
    table: Tensor, master: Tensor, m: Tensor, v: Tensor, head: Tensor, ids: Tensor, labels: Tensor
) -> Tensors:
    """The same for a 16-bit table, whose master copy and moments have 32 bits."""
    loss, rows, grad = backward(embedding_bag(ids, table, mode="sum").float(), head, ids, labels)
    norm = grad.norm()
    if torch.isfinite(norm):
        grad = grad * (1.0 / norm).clamp(max=1.0)
        weights, m[rows], v[rows] = adamw(master[rows], m[rows], v[rows], grad)
        master[rows], table[rows] = weights, weights.to(table.dtype)
    return (loss,)


def adamw(w: Any, m: Any, v: Any, grad: Any) -> tuple[Any, Any, Any]:
    """The new weights and moments, for the arrays of any library."""
    m, v = 0.9 * m + 0.1 * grad, 0.999 * v + 0.001 * grad * grad
    return w - 1e-3 * (m / (v**0.5 + 1e-8) + 0.01 * w), m, v


def pull_step(table: Tensor, ids: Tensor) -> Tensors:
    """Each row that the ids name, once."""
    rows = torch.unique(ids)
    return rows, table[rows]


def host_pull_step(table: Tensor, ids: Tensor) -> Tensors:
    """The same from a table in pinned host memory, to the GPU."""
    rows = torch.unique(ids)
    staged = torch.empty(len(rows), table.shape[1], dtype=table.dtype, pin_memory=DEVICE == "cuda")
    torch.index_select(table, 0, rows.cpu(), out=staged)
    return rows, staged.to(DEVICE, non_blocking=True)


def filter_step(x: Tensor, score: Tensor, cut: Tensor) -> Tensors:
    """Two filters in a chain, with dense work on what survives each."""
    probs = x[score < cut].softmax(1)
    confident = (probs.amax(1) > CONFIDENCE).nonzero()[:, 0]
    return confident, probs[confident]


def _candidates(anchors: Tensor, deltas: Tensor, scores: Tensor) -> Tensors:
    """The best boxes of each image, their scores, and which of them are large enough."""
    centre = anchors[..., :2] + deltas[..., :2] * anchors[..., 2:]
    half = 0.5 * anchors[..., 2:] * deltas[..., 2:].exp()
    top_scores, top = scores.topk(CANDIDATES, 1)
    boxes = torch.cat([centre - half, centre + half], 2).clamp(0, 800)
    boxes = boxes.gather(1, top[..., None].expand(-1, -1, 4))
    return boxes, top_scores, (boxes[..., 2:] - boxes[..., :2] >= 16).all(2)


def detect_step(anchors: Tensor, deltas: Tensor, scores: Tensor) -> Tensors:
    """Region proposals, image by image: decode, clip, best 6,000, drop small ones, NMS."""
    boxes, top_scores, large = _candidates(anchors, deltas, scores)
    proposals = []
    for image in range(len(boxes)):
        keep = large[image].nonzero()[:, 0]
        kept = boxes[image][keep]
        proposals.append(kept[nms(kept, top_scores[image][keep], OVERLAP)[:PROPOSALS]])
    return tuple(proposals)


def detect_batched(anchors: Tensor, deltas: Tensor, scores: Tensor) -> Tensors:
    """The same with no loop of its own. Returns all the proposals, and each image's count."""
    boxes, top_scores, large = _candidates(anchors, deltas, scores)
    image, rank = large.nonzero().unbind(1)
    chosen = batched_nms(boxes[image, rank], top_scores[image, rank], image, OVERLAP)
    is_kept = torch.zeros_like(large)
    is_kept[image[chosen], rank[chosen]] = large.new_ones(())
    is_kept &= is_kept.cumsum(1) <= PROPOSALS
    return boxes[is_kept], is_kept.sum(1)


def logistic_step(
    w: Tensor, offsets: Tensor, columns: Tensor, values: Tensor, labels: Tensor
) -> Tensors:
    """Logistic regression on a CSR batch: X w, X^T r as a row-sparse gradient, and SGD in place."""
    row = torch.repeat_interleave(offsets.diff(), output_size=len(values))
    residual = torch.zeros_like(labels).index_add_(0, row, values * w[columns]).sigmoid() - labels
    touched, slot = torch.unique(columns, return_inverse=True)
    grad = w.new_zeros(len(touched)).index_add_(0, slot, values * residual[row])
    w.index_add_(0, touched, grad, alpha=-0.1 / len(labels))
    return touched, grad


def power_of(signals: Tensor, window: Tensor) -> Tensor:
    return torch.view_as_real(torch.fft.rfft(signals * window)).square().sum(2)


def peaks_step(signals: Tensor, window: Tensor) -> Tensors:
    """Windowed FFT, then the bins whose power exceeds five times their signal's mean."""
    power = power_of(signals, window)
    where = (power > 5 * power.mean(1, keepdim=True)).nonzero()
    return where, power[where[:, 0], where[:, 1]]


STEPS: dict[str, Callable[..., Tensors]] = {
    "embedding": embedding_step,
    "mixed_embedding": mixed_embedding_step,
    "pull": pull_step,
    "host_pull": host_pull_step,
    "filter": filter_step,
    "detect": detect_step,
    "logistic": logistic_step,
    "peaks": peaks_step,
}
