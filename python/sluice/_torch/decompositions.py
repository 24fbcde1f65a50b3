"""How the ops that have no rule become ops that have one."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import torch
from torch import Tensor
from torch._decomp import decomposition_table
from torch._ops import OpOverload
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode, guard_or_true, sym_eq

from sluice._torch import attention, mistyped
from sluice._torch.ops.layers import POOLINGS
from sluice._torch.rules import rule_for

aten = torch.ops.aten

Table: TypeAlias = dict[OpOverload, Callable[..., Any]]

# Their decompositions take far more work than PyTorch's kernels, or end in what Sluice lacks.
_WHOLE = re.compile(
    "cumprod|.*pool.*|grid_sampler.*|_upsample.*_aa|col2im|as_strided.*|erfinv|i0|mvlgamma|lcm"
    "|special_(.*bessel.*|i[01]e?|erfcx|ndtri|log_ndtr|zeta)"
)


# PyTorch's own forms of these use `as_strided`, which means nothing without a layout.


def _split_with_sizes(x: Tensor, lengths: Sequence[int], dim: int = 0) -> list[Tensor]:
    torch._check(sum(lengths) == x.shape[dim])
    cuts = itertools.pairwise(itertools.accumulate(lengths, initial=0))
    return [aten.slice(x, dim, start, end) for start, end in cuts]


def _unbind(x: Tensor, dim: int = 0) -> list[Tensor]:
    return [x.select(dim, index) for index in range(x.shape[dim])]


# These gradients need nothing of the forward pass, whose extra results differ by device.


def _bag_of_each(ids: Tensor, offsets: Tensor) -> Tensor:
    positions = torch.arange(ids.shape[0], dtype=offsets.dtype, device=ids.device)
    return torch.searchsorted(offsets, positions, right=True) - 1


def _embedding_bag_backward(
    gradient: Tensor,
    ids: Tensor,
    offsets: Tensor,
    bags: Tensor,
    bag_sizes: Tensor,
    maxima: Tensor,
    rows: int,
    scales_by_frequency: bool,
    mode: int,
    is_sparse: bool,
    weights: Tensor | None,
    padding_idx: int = -1,
) -> Any:
    if scales_by_frequency or is_sparse or POOLINGS[mode] == "max":
        return NotImplemented
    bags, counts = _bag_of_each(ids, offsets), ids != padding_idx
    terms = gradient.index_select(0, bags)
    if POOLINGS[mode] == "mean":
        sizes = bags.new_zeros(gradient.shape[0]).index_add(0, bags, counts.long())
        terms = terms / sizes[bags, None]
    terms = terms if weights is None else terms * weights[:, None]
    terms = terms if padding_idx < 0 else terms.where(counts[:, None], 0)
    return gradient.new_zeros(rows, gradient.shape[1]).index_add(0, ids, terms)


def _bag_weights_backward(
    gradient: Tensor,
    table: Tensor,
    ids: Tensor,
    offsets: Tensor,
    bags: Tensor,
    mode: int,
    padding_idx: int = -1,
) -> Tensor:
    return (gradient[_bag_of_each(ids, offsets)] * table[ids]).sum(1).where(ids != padding_idx, 0)


def _with_checked_classes(op: OpOverload) -> Callable[..., Any]:
    """The decomposition gathers, which would count a negative class from the end."""

    def loss(x: Tensor, target: Tensor, weight: Any, reduction: int, ignored: int) -> Any:
        is_valid = (target >= 0) | (target == ignored)
        aten._assert_async.msg(is_valid.all(), "a target class must not be negative")
        return decomposition_table[op](x, target, weight, reduction, ignored)

    return loss


def _nothing(*args: object, **kwargs: object) -> None:
    """For what tracing has settled."""


def _in_place(functional: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda x, *args, **kwargs: x.copy_(functional(x, *args, **kwargs))


def _into(
    op: OpOverload, functional: Callable[..., Any], names: Sequence[str]
) -> Callable[..., Any]:
    def fits(target: Tensor, new: Tensor) -> bool:
        # Other ops, such as `sum`, may compute in the dtype of their target.
        only_casts = target.dtype == new.dtype or torch.Tag.pointwise in op.tags
        return only_casts and bool(guard_or_true(sym_eq(target.shape, new.shape)))

    def compute(*args: Any, **kwargs: Any) -> Any:
        targets = [kwargs.pop(name) for name in names]
        if "dtype" in kwargs or not any(isinstance(x, Tensor | list) for x in args):
            return NotImplemented
        results = functional(*args, **kwargs)
        pairs = [*zip(targets, results if len(names) > 1 else [results], strict=True)]
        if not all(itertools.starmap(fits, pairs)):
            return NotImplemented
        copied = tuple(target.copy_(new) for target, new in pairs)
        return copied if len(names) > 1 else copied[0]

    return compute


def _overloads() -> Iterator[OpOverload]:
    for name in torch._C._dispatch_get_all_op_names():
        packet, _, overload = name.removeprefix("aten::").partition(".")
        if name.startswith("aten::"):
            yield getattr(getattr(aten, packet), overload or "default")


def _is_composite(op: OpOverload) -> bool:
    """It comes apart by itself, as it does in eager mode."""
    has_kernel = functools.partial(torch._C._dispatch_has_kernel_for_dispatch_key, op.name())
    return has_kernel("CompositeImplicitAutograd") and not any(map(has_kernel, ("CPU", "CUDA")))


def _is_worth_decomposing(op: OpOverload) -> bool:
    """A primitive of the same name is no nearer to a rule, and PyTorch runs it slowly."""
    if rule_for(op) or _WHOLE.fullmatch(op._opname) or hasattr(torch.ops.prims, op._opname):
        return False
    if not torch._C._dispatch_has_kernel(op.name()) or _is_composite(op):
        return False
    return not op._schema.is_mutable and torch.Tag.nondeterministic_seeded not in op.tags


def _unless_guarded(function: Callable[..., Any]) -> Callable[..., Any]:
    """The op stays whole if its decomposition branches on a size that depends on the data."""

    def decompose(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except GuardOnDataDependentSymNode:
            return NotImplemented

    return decompose


@functools.cache
def functional_table() -> Table:
    table: Table = {
        op: _unless_guarded(function)
        for op, function in decomposition_table.items()
        if isinstance(op, OpOverload) and _is_worth_decomposing(op)
    }
    losses = aten.nll_loss_forward.default, aten.nll_loss2d_forward.default
    own: Table = {
        **{op: _unless_guarded(_with_checked_classes(op)) for op in losses},
        **attention.DECOMPOSITIONS,
        **mistyped.DECOMPOSITIONS,
        aten.split_with_sizes.default: _split_with_sizes,
        aten._embedding_bag_backward.default: _embedding_bag_backward,
        aten._embedding_bag_per_sample_weights_backward.default: _bag_weights_backward,
        aten.unbind.int: _unbind,
        aten._assert_tensor_metadata.default: _nothing,
    }
    return table | own


@functools.cache
def table() -> Table:
    """An op that writes in place, or to `out`, becomes its functional form and a `copy_`."""
    entries = dict(functional_table())
    batch_norm = aten._native_batch_norm_legit.default
    entries[batch_norm] = decomposition_table[batch_norm]
    overloads = [*_overloads()]
    known = {op.overloadpacket for op in overloads if op in entries or rule_for(op)}
    for op in overloads:
        if not op._schema.is_mutable or rule_for(op) or torch.Tag.inplace_view in op.tags:
            continue
        outs = [argument.name for argument in op._schema.arguments if argument.is_out]
        name = op._opname if outs else re.sub(r"^__i(\w+)$|(\w+)_$", _plain, op._opname)
        functional: Any = getattr(aten, name, None)
        if functional in known and (outs or name != op._opname):
            entries[op] = _into(op, functional, outs) if outs else _in_place(functional)
    return entries


def _plain(name: re.Match[str]) -> str:
    """`add` for `add_`, and `__and__` for `__iand__`."""
    return f"__{name[1]}" if name[1] else name[2]
