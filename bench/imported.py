"""The benchmark's steps, as `sluice.from_torch` and `torch.compile` take them.

All but one are those of bench/workloads.py, unchanged. PyTorch's tracer requires one edit, in
`embedding`: a Python `if` cannot test a tensor, and `torch.cond` may not update one. So
`torch.where` chooses between the new rows and the old.
"""

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from bench import workloads
from bench.inputs import Tensors
from bench.workloads import adamw, backward


def embedding_step(
    table: Tensor, m: Tensor, v: Tensor, head: Tensor, ids: Tensor, labels: Tensor
) -> Tensors:
    loss, rows, grad = backward(embedding_bag(ids, table, mode="sum"), head, ids, labels)
    norm = grad.norm()
    old = table[rows], m[rows], v[rows]
    new = adamw(*old, grad * (1.0 / norm).clamp(max=1.0))
    for state, changed, kept in zip((table, m, v), new, old, strict=True):
        state[rows] = torch.where(torch.isfinite(norm), changed, kept)
    return (loss,)


STEPS = workloads.STEPS | {"embedding": embedding_step}
