"""Python's objects as the builder's values."""

import operator
from collections.abc import Iterable
from typing import Any, NoReturn, TypeAlias

import numpy as np

from sluice._holders import Csr, RowSparse
from sluice._interop import dtype_named
from sluice._native.builder import Value
from sluice._tracing.cells import Traced, cell_of
from sluice._tracing.trace import current, error, graph

# A traced array, a NumPy or SciPy array, a number, or nested lists of those.
Operand: TypeAlias = Any
# An integer or a traced one.
Size: TypeAlias = Any
# A size or a sequence of them.
Shape: TypeAlias = Any
Axis: TypeAlias = int | tuple[int, ...] | list[int] | None
DTypeLike: TypeAlias = Any

DYNAMIC = -1
INTEGERS = ("int8", "uint8", "int32", "int64")
# NumPy's "same_kind" rule lets a value move up this list, or stay.
_KINDS = ("bool", "uint", "int", "float", "complex")


def dtype_name(dtype: DTypeLike) -> str:
    return (dtype_named(dtype) if isinstance(dtype, str) else np.dtype(dtype)).name


def kind_of(value: Value) -> str:
    return value.dtype.rstrip("0123456789").replace("bfloat", "float")


def check_same_kind(value: Value, target: Value) -> None:
    is_weak_integer = value.is_weak and value.dtype == "int64"
    kind = "uint" if is_weak_integer else kind_of(value)
    if _KINDS.index(kind) > _KINDS.index(kind_of(target)):
        raise error(f"cannot store {value.dtype} in {target.dtype} in place; use astype first")


def value_of(x: Operand) -> Value:
    """A Python number stays weak."""
    if isinstance(x, Traced):
        return cell_of(x).read()
    if isinstance(x, np.ndarray | np.generic):
        return _constant(x)
    if isinstance(x, int) and not -(2**63) <= x < 2**63:
        raise error(f"the integer {x} does not fit in int64")
    if isinstance(x, int | float | complex):
        return Value(x)
    if isinstance(x, list | tuple | range):
        if not _holds_traced(x):
            return _constant(np.asarray(x))
        return graph().concat([graph().expand_dims(array_of(part), [0]) for part in x], 0)
    if isinstance(x, RowSparse):
        return graph().pack(array_of(x.ids), array_of(x.values), size_of(x.rows))
    if isinstance(x, Csr):
        offsets, columns, values = map(array_of, (x.offsets, x.columns, x.values))
        return graph().pack_csr(offsets, columns, values, size_of(x.width))
    if type(x).__module__.startswith("scipy.sparse"):
        matrix = x.tocsr()
        return value_of(Csr(matrix.indptr, matrix.indices, matrix.data, matrix.shape[1]))
    raise error(
        f"expected an array or a number, got {type(x).__name__}; arrays of other libraries must be"
        " arguments of the function"
    )


def strong(value: Value) -> Value:
    return graph().cast(value, value.dtype) if value.is_weak else value


def array_of(x: Operand) -> Value:
    return strong(value_of(x))


def maybe(x: Operand | None) -> Value | None:
    return None if x is None else value_of(x)


def type_of(x: Operand) -> Value:
    """A value with the type and the sizes of `x`, whose elements may be out of date."""
    return cell_of(x).first if isinstance(x, Traced) else value_of(x)


def size_of(size: Size) -> Value:
    value = value_of(int(size) if isinstance(size, np.integer) else size)
    if value.shape or value.dtype not in INTEGERS:
        raise error(f"expected an integer, got {describe(value)}")
    return value


def maybe_size(size: Size | None) -> Value | None:
    return None if size is None else size_of(size)


def shape_of(shape: Shape) -> list[Value]:
    is_sequence = isinstance(shape, list | tuple) or (isinstance(shape, np.ndarray) and shape.ndim)
    return [size_of(size) for size in (shape if is_sequence else [shape])]


def sizes(value: Value) -> list[Value]:
    return [graph().dim(value, axis) for axis in range(len(value.shape))]


def flat(value: Value) -> Value:
    return value if len(value.shape) == 1 else graph().reshape(value, [Value(-1)])


def axis_in(axis: int, rank: int) -> int:
    axis = operator.index(axis)
    if not -rank <= axis < rank:
        raise error(f"axis {axis} is out of range for an array of rank {rank}")
    return axis % rank


def along(x: Operand, axis: int | None) -> tuple[Value, int]:
    """An array and one of its axes. With None, that is the only axis of the flattened array."""
    value = flat(array_of(x)) if axis is None else array_of(x)
    return value, axis_in(axis or 0, len(value.shape))


def axes_in(axis: Axis, rank: int) -> list[int]:
    """All of them for None."""
    if axis is None:
        return list(range(rank))
    axes = [axis_in(one, rank) for one in (axis if isinstance(axis, list | tuple) else [axis])]
    if len(set(axes)) < len(axes):
        raise error(f"an axis is repeated in {axis}")
    return axes


def describe(value: Value) -> str:
    shape = ", ".join("?" if size == DYNAMIC else str(size) for size in value.shape)
    storage = "" if value.storage in ("dense", "state") else f"{value.storage} "
    return f"{storage}{value.dtype}[{shape}]"


def need_value(x: Traced, use: str) -> NoReturn:
    """Traces again, with the sizes or the int arguments that `x` follows from as constants."""
    cell, trace = cell_of(x), current()
    if cell.first.is_weak:
        axes = frozenset(unknown for unknown in trace.unknowns if unknown[1] is not None)
        guess = axes or frozenset(trace.unknowns)
        if wanted := guess if cell.unknowns is None else cell.unknowns:
            trace.fix(wanted)
    raise error(
        f"{use} needs the value of {describe(cell.first)}, which is known only at run time. Use"
        " sluice.cond, sluice.while_loop or np.where to branch, x.shape[0] for a length, or name"
        " an argument in jit(static=...)"
    )


def _holds_traced(parts: Iterable[Any]) -> bool:
    return any(
        isinstance(part, Traced) or (isinstance(part, list | tuple) and _holds_traced(part))
        for part in parts
    )


def _constant(array: np.ndarray[Any, Any] | np.generic) -> Value:
    if isinstance(array, np.ma.MaskedArray | np.matrix):
        raise error(f"a {type(array).__name__} cannot be a constant; convert it with np.asarray")
    native = np.asarray(array, array.dtype.newbyteorder("="))
    return graph().constant(native.dtype.name, native.shape, native.tobytes())
