"""`x[key]` and `x[key] = value`, by NumPy's rules."""

import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from sluice._native.builder import Value
from sluice._tracing.cells import Traced, cell_of
from sluice._tracing.operands import (
    DYNAMIC,
    INTEGERS,
    describe,
    maybe_size,
    size_of,
    sizes,
    value_of,
)
from sluice._tracing.trace import error, graph

Slice = tuple[Value | None, Value | None, int]
_WHOLE: Slice = (None, None, 1)


@dataclass
class _Item:
    """What a key says of one axis, or a mask of several. With neither member, it is `None`."""

    slice: Slice | None = None
    index: Value | None = None

    @property
    def is_mask(self) -> bool:
        return self.index is not None and self.index.dtype == "bool"

    @property
    def axes(self) -> int:
        if self.index is not None and self.is_mask:
            return len(self.index.shape)
        return int(self.slice is not None or self.index is not None)


class Key:
    """A key for an array of the type of `x`. Its traced parts are read once, here."""

    def __init__(self, key: Any, x: Value) -> None:
        parts = key if isinstance(key, tuple) else (key,)
        self.has_ellipsis = any(part is Ellipsis for part in parts)
        self.is_advanced = any(map(_is_array, parts))
        items = [None if part is Ellipsis else _item_of(part) for part in parts]
        if items.count(None) > 1:
            raise error("an index can have only one ellipsis")
        rest = len(x.shape) - sum(item.axes for item in items if item)
        if rest < 0:
            raise error(f"too many indices for {describe(x)}")

        # The axes that index arrays make stand where those did, or first if those are apart.
        indexed = [at for at, item in enumerate(items) if item and item.index is not None]
        self.are_apart = self.is_advanced and indexed[-1] - indexed[0] >= len(indexed)
        gap = items.index(None) if self.has_ellipsis else len(items)
        items[gap : gap + 1] = [_Item(_WHOLE) for _ in range(rest)]
        self.items = [item for item in items if item]

    @property
    def is_whole(self) -> bool:
        return all(item.slice == _WHOLE for item in self.items)

    @property
    def keeps_packing(self) -> bool:
        """Whether it selects one run of memory."""
        slices = [item.slice for item in self.items if item.axes]
        while slices and slices[0] is None:
            del slices[0]
        return all(s == _WHOLE for s in slices[1:]) and all(s and s[2] == 1 for s in slices[:1])

    def get(self, x: Value) -> Value:
        if x.storage != "dense":
            if x.storage != "csr" or any(item.slice is None for item in self.items):
                raise error(f"cannot index {describe(x)} with this key; CSR takes only slices")
            return graph().slice(x, [item.slice for item in self.items if item.slice])
        if (mask := self._lone_mask()) and mask[0] == 0:
            return graph().boolean_mask(x, mask[1])

        items = self._without_masks(x)
        slices = [item.slice or _WHOLE for item in items if item.axes]
        if any(one != _WHOLE for one in slices):
            x = graph().slice(x, slices)
        if new_axes := [axis for axis, item in enumerate(items) if not item.axes]:
            x = graph().expand_dims(x, new_axes)
        indices = {axis: item.index for axis, item in enumerate(items) if item.index is not None}
        if not self.is_advanced or len(indices) == 1:
            for axis, index in reversed(indices.items()):
                x = graph().take(x, index, axis, "raise")
            return x
        if self.are_apart:
            x = graph().transpose(
                x, [*indices, *(a for a in range(len(items)) if a not in indices)]
            )
        return graph().gather(x, list(indices.values()), 0 if self.are_apart else min(indices))

    def put(self, target: Value, value: Value, kind: str = "set") -> Value:
        """Touches only the selected elements."""
        if kind == "set" and (mask := self._lone_mask()):
            return graph().boolean_mask_assign(target, mask[1], value, mask[0])
        items = self._without_masks(target)
        arrays = [item.index for item in items if item.index is not None]
        block = max((len(array.shape) for array in arrays), default=0)

        # The selection's axes, each named by the item that makes it, or None for the arrays'.
        layout: list[int | None] = [at for at, item in enumerate(items) if item.index is None]
        first = next((at for at, item in enumerate(items) if item.index is not None), 0)
        start = 0 if self.are_apart else first
        layout[start:start] = [None] * block
        if new_axes := [
            axis for axis, at in enumerate(layout) if at is not None and not items[at].axes
        ]:
            missing = max(len(layout) - len(value.shape), 0)
            value = graph().expand_dims(value, range(missing))
            value = graph().squeeze(value, [axis - len(layout) for axis in new_axes])
            layout = [at for axis, at in enumerate(layout) if axis not in new_axes]
        by_axis = [at for at, item in enumerate(items) if item.axes]
        if not arrays and kind == "set":
            return graph().slice_assign(
                target, [items[at].slice or _WHOLE for at in by_axis], value
            )

        # Slices among or beside the arrays become index arrays too.
        partial = [axis for axis, at in enumerate(by_axis) if items[at].slice != _WHOLE] or [0]
        low, high = 0 if self.are_apart else partial[0], partial[-1] + 1
        layout = layout[low : len(layout) - (len(by_axis) - high)]
        indices = []
        for axis in range(low, high):
            item, name = items[by_axis[axis]], None
            index = item.index
            if index is None:
                every = graph().arange(Value(0), graph().dim(target, axis), Value(1))
                index, name = graph().slice(every, [item.slice or _WHOLE]), by_axis[axis]
            if index.shape and (after := layout[::-1].index(name)):
                index = graph().expand_dims(index, range(-after, 0))
            indices.append(index)
        return graph().put(target, indices, value, kind, low)

    def _lone_mask(self) -> tuple[int, Value] | None:
        """A mask and its first axis, if the key says nothing else."""
        match [(axis, item) for axis, item in enumerate(self.items) if item.slice != _WHOLE]:
            case [(axis, item)] if item.index is not None and item.is_mask:
                return axis, item.index
        return None

    def _without_masks(self, x: Value) -> list[_Item]:
        items, axis = [], 0
        for item in self.items:
            if item.index is not None and item.is_mask:
                mask = _held_to_axes(item.index, x, axis)
                items += [_Item(index=column) for column in nonzero_columns(mask)]
            else:
                items.append(item)
            axis += item.axes
        return items


def nonzero_columns(x: Value) -> list[Value]:
    where = graph().nonzero(x)
    if len(x.shape) == 1:
        return [graph().squeeze(where, [1])]
    return [graph().take(where, Value(axis), 1, "raise") for axis in range(len(x.shape))]


def _held_to_axes(mask: Value, x: Value, first: int) -> Value:
    """Broadcasting checks each size but a 1, and reshaping then checks the product."""
    axes = slice(first, first + len(mask.shape))
    for own, size in zip(mask.shape, x.shape[axes], strict=True):
        if own != size and DYNAMIC not in (own, size):
            raise error(f"a mask of {describe(mask)} does not fit {describe(x)} from axis {first}")
    shape = sizes(x)[axes]
    if 1 in mask.shape:
        return graph().reshape(mask, shape)
    return graph().broadcast_to(mask, shape)


def _is_array(part: object) -> bool:
    if isinstance(part, Traced):
        return not cell_of(part).is_scalar
    return isinstance(part, np.ndarray | list | tuple | range)


def _item_of(part: Any) -> _Item:
    if part is None:
        return _Item()
    if isinstance(part, slice):
        step = 1 if part.step is None else operator.index(part.step)
        return _Item((maybe_size(part.start), maybe_size(part.stop), step))
    if not _is_array(part):
        return _Item(index=size_of(part))
    is_empty_list = isinstance(part, list | tuple | range) and not part
    index = value_of(np.zeros(0, np.int64) if is_empty_list else part)
    if index.dtype not in INTEGERS and not (index.dtype == "bool" and index.shape):
        raise error(f"an index array must hold integers or be a mask, got {describe(index)}")
    return _Item(index=index)
