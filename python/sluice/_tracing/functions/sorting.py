"""Sorting, searching and counting."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sluice._tracing.dispatch import implements
from sluice._tracing.functions.creation import asarray, full
from sluice._tracing.operands import (
    Operand,
    Size,
    along,
    array_of,
    axis_in,
    kind_of,
    size_of,
    sizes,
    value_of,
)
from sluice._tracing.trace import error, graph
from sluice._tracing.tracer import Tracer, wrap


def sort(a: Operand, axis: int | None = -1, *, descending: bool = False) -> Tracer:
    """`np.sort`, in either direction. NaN is the largest value."""
    return wrap(graph().sort(*along(a, axis), descending))


def argsort(a: Operand, axis: int | None = -1, *, descending: bool = False) -> Tracer:
    """`np.argsort`, and stable in either direction. NaN is the largest value."""
    return wrap(graph().argsort(*along(a, axis), descending))


def _add_sort(function: Any, own: Callable[[Operand, int | None], Tracer]) -> None:
    @implements(function)
    def of_any_kind(
        a: Operand, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None
    ) -> Tracer:
        return own(a, axis)


_add_sort(np.sort, sort)
_add_sort(np.argsort, argsort)


def topk(x: Operand, k: Size, axis: int = -1, *, smallest: bool = False) -> tuple[Tracer, Tracer]:
    """The `k` largest elements in order, and their positions. Ties go to the lower position."""
    values, positions = graph().top_k(array_of(x), size_of(k), axis, smallest)
    return wrap(values), wrap(positions)


@implements(np.searchsorted)
def searchsorted(a: Operand, v: Operand, side: str = "left") -> Tracer:
    if side not in ("left", "right"):
        raise error(f"side must be 'left' or 'right', got {side!r}")
    return wrap(graph().search_sorted(array_of(a), array_of(v), side == "right"))


@implements(np.unique)
def unique(
    ar: Operand,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
) -> Any:
    """`np.unique`. The number of distinct items stays on the device."""
    x = array_of(ar)
    if axis is not None:
        axis = axis_in(axis, len(x.shape)) if len(x.shape) != 1 or axis not in (0, -1) else None
    wanted = {"index": return_index, "inverse": return_inverse, "counts": return_counts}
    names = ["values", *filter(wanted.get, wanted)]
    results = graph().unique(x, axis, *map(bool, wanted.values()))
    parts: dict[str, Any] = dict(zip(names, map(wrap, results), strict=True))
    if equal_nan and axis is None and kind_of(x) == "float":
        _merge_nans(parts)
    if return_inverse and axis is None:
        parts["inverse"] = wrap(graph().reshape(value_of(parts["inverse"]), sizes(x)))
    return tuple(parts.values()) if len(parts) > 1 else parts["values"]


def _merge_nans(parts: dict[str, Any]) -> None:
    """Each NaN is an item of its own so far, and they come last."""
    is_nan = np.isnan(parts["values"])
    nans = is_nan.sum()
    first = is_nan.shape[0] - nans
    if "counts" in parts:
        parts["counts"] = np.where(is_nan, nans, parts["counts"])
    for name, part in parts.items():
        parts[name] = np.minimum(part, first) if name == "inverse" else part[: first + 1]


@implements(np.isin)
def isin(
    element: Operand, test_elements: Operand, assume_unique: bool = False, invert: bool = False
) -> Any:
    element, known = asarray(element), sort(test_elements, None)
    found = searchsorted(known, element, "right") > searchsorted(known, element)
    found = found & (element == element)
    return ~found if invert else found


@implements(np.bincount)
def bincount(x: Operand, weights: Operand = None, minlength: Size = 0) -> Any:
    x = asarray(x)
    length = np.maximum(x.astype(np.int64).max(initial=-1) + 1, minlength)
    terms = full(x.shape, 1.0) if weights is None else asarray(weights).astype(np.float64)
    sums = graph().segment_sum(value_of(terms[:, None]), None, value_of(x), size_of(length))
    return wrap(sums)[:, 0].astype(np.int64 if weights is None else np.float64)
