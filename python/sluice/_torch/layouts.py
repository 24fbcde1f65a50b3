"""Sluice's results are packed in row-major order, and PyTorch's follow their operands."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.fx import Node

from sluice._torch.nodes import fake, is_tensor


def _estimate(stride: Any) -> int:
    """Comparing symbols would add guards. Any size above 1 ranks strides alike."""
    if isinstance(stride, int):
        return stride
    expression = stride.node.expr
    return int(expression.xreplace(dict.fromkeys(expression.free_symbols, 2)))


def memory_order(node: Node) -> list[int] | None:
    """The axes from the outermost to the innermost, or None for row-major."""
    if not is_tensor(node):
        return None
    # Only PyTorch's kernel has a reason for this one's layout.
    if node.target is torch.ops.aten.nonzero.default and all(u.op == "output" for u in node.users):
        return None
    shape, strides = ([*map(_estimate, sizes)] for sizes in (fake(node).shape, fake(node).stride()))
    telling = [axis for axis, size in enumerate(shape) if size > 1 and strides[axis]]
    ranked = iter(sorted(telling, key=lambda axis: -strides[axis]))
    order = [next(ranked) if axis in telling else axis for axis in range(len(shape))]
    return None if order == sorted(order) else order


def inverse(order: Sequence[int]) -> list[int]:
    return [*map(order.index, range(len(order)))]
