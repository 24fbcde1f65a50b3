"""Attention as its matmuls and softmax. PyTorch's fused kernels have no decompositions."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.fx import GraphModule
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from sluice._torch.layouts import inverse, memory_order

aten = torch.ops.aten

_ATTENTION = (functional.scaled_dot_product_attention, aten.scaled_dot_product_attention.default)
_PADDING_MASK = 1


def unfused() -> Any:
    """The context in which to trace."""
    return sdpa_kernel(SDPBackend.MATH)


@contextlib.contextmanager
def without_fast_path() -> Iterator[None]:
    """PyTorch cannot export the fused forms of its modules for dynamic sizes."""
    was_enabled = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        yield
    finally:
        torch.backends.mha.set_fastpath_enabled(was_enabled)


def _laid_out(x: Tensor, order: Sequence[int]) -> Tensor:
    return x.permute(order).contiguous().permute(inverse(order))


def _multi_head_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    width: int,
    heads: int,
    weights: Tensor,
    biases: Tensor,
    out_weight: Tensor,
    out_bias: Tensor,
    mask: Tensor | None = None,
    need_weights: bool = True,
    average_attn_weights: bool = True,
    mask_type: int | None = None,
) -> tuple[Tensor, Tensor | None]:
    q, k, v = (
        functional.linear(*operands).unflatten(2, (heads, -1)).transpose(1, 2)
        for operands in zip((query, key, value), weights.chunk(3), biases.chunk(3), strict=True)
    )
    scores = (q * (width // heads) ** -0.5) @ k.mT
    if mask is not None:
        hidden = mask[:, None, None] if mask_type == _PADDING_MASK else mask
        scores = scores.masked_fill(hidden.bool(), -math.inf)
    shares = scores.softmax(-1)
    result = functional.linear((shares @ v).transpose(1, 2).flatten(2), out_weight, out_bias)
    return result, (shares.mean(1) if average_attn_weights else shares) if need_weights else None


def _encoder_layer(x: Tensor, width: int, heads: int, *rest: Any) -> Tensor:
    projections, (uses_gelu, norms_first, epsilon) = rest[:4], rest[4:7]
    norms, layers, (mask, mask_type) = rest[7:11], rest[11:15], (*rest[15:], None, None)[:2]

    def attend(x: Tensor) -> Tensor:
        operands: Any = x, x, x, width, heads, *projections, mask, False, False, mask_type
        return _multi_head_attention(*operands)[0]

    def feed(x: Tensor) -> Tensor:
        activate = functional.gelu if uses_gelu else functional.relu
        return functional.linear(activate(functional.linear(x, *layers[:2])), *layers[2:])

    for block, (weight, bias) in [(attend, norms[:2]), (feed, norms[2:])]:
        norm = functools.partial(
            functional.layer_norm, normalized_shape=[width], weight=weight, bias=bias, eps=epsilon
        )
        x = x + block(norm(x)) if norms_first else norm(x + block(x))
    return x


# What PyTorch's modules call in inference.
DECOMPOSITIONS: dict[Any, Callable[..., Any]] = {
    aten._native_multi_head_attention.default: _multi_head_attention,
    aten._transformer_encoder_layer_fwd.default: _encoder_layer,
}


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
