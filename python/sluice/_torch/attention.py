"""Attention as its matmuls and softmax. PyTorch's fused kernels have no decompositions."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.fx import GraphModule
from torch.nn.attention import SDPBackend, sdpa_kernel

from sluice._torch.layouts import inverse, memory_order

_ATTENTION = (
    torch.nn.functional.scaled_dot_product_attention,
    torch.ops.aten.scaled_dot_product_attention.default,
)


def unfused() -> Any:
    """The context in which to trace."""
    return sdpa_kernel(SDPBackend.MATH)


def _laid_out(x: torch.Tensor, order: Sequence[int]) -> torch.Tensor:
    return x.permute(order).contiguous().permute(inverse(order))


def keep_layouts(module: GraphModule) -> None:
    """Gives each result the strides of the fused kernel, on which a later `view` may count."""
    for function in filter(lambda one: isinstance(one, GraphModule), module.modules()):
        for node in [*function.graph.nodes]:
            if node.target in _ATTENTION and (order := memory_order(node)):
                with function.graph.inserting_after(node):
                    moved = function.graph.call_function(_laid_out, (node, order))
                moved.meta = dict(node.meta)
                node.replace_all_uses_with(moved, lambda user: user.target is not _laid_out)
                function.recompile()
