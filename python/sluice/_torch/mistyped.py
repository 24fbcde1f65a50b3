"""PyTorch traces some results with another dtype than it computes them in."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node

from sluice._torch.nodes import fake, is_tensor, maker_of

aten = torch.ops.aten

_UNIQUES = [
    op.default for op in (aten._unique, aten._unique2, aten.unique_dim, aten.unique_consecutive)
]
_is_casting = ContextVar("sluice_is_casting", default=False)


def _sum_type(x: Tensor, weights: Tensor | None = None, *_: object) -> torch.dtype:
    if weights is None:
        return torch.int64
    return torch.float32 if weights.dtype == torch.float32 else torch.float64


def _with_casts(op: Any) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        if _is_casting.get():
            return NotImplemented
        token = _is_casting.set(True)
        try:
            results = op(*args, **kwargs)
        finally:
            _is_casting.reset(token)
        if op in _UNIQUES:
            return results[0], *(x.long() for x in results[1:])
        return results.to(_sum_type(*args))

    return call


# The casts give the ops that follow the right dtypes.
DECOMPOSITIONS = {op: _with_casts(op) for op in (*_UNIQUES, aten.bincount.default)}


def correct(node: Node) -> None:
    """Gives such a result itself the right dtype."""
    if node.target is aten.bincount.default:
        node.meta["val"] = fake(node).to(_sum_type(*torch.fx.map_arg(node.args, fake)))
    elif maker_of(node).target in _UNIQUES and is_tensor(node) and node.args[1] > 0:
        node.meta["val"] = fake(node).long()
