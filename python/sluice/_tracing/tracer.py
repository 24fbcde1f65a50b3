"""The array that a traced function sees."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from sluice._interop import dtype_named
from sluice._native.builder import Value
from sluice._tracing import dispatch, ufuncs
from sluice._tracing.cells import Cell, Traced, View, cell_of, target_of
from sluice._tracing.indexing import Key
from sluice._tracing.operands import (
    DTypeLike,
    Operand,
    array_of,
    describe,
    dtype_name,
    need_value,
    strong,
    value_of,
)
from sluice._tracing.trace import Unknowns, error, graph
from sluice._tracing.trees import is_label

_ARITHMETIC = {"add", "subtract", "multiply", "negative", "positive", "absolute", "invert"}


def _unary(name: str) -> Callable[[Tracer], Tracer]:
    return lambda x: _operate(name, x)


def _binary(name: str) -> Callable[[Tracer, Operand], Tracer]:
    return lambda x, y: _operate(name, x, y)


def _reflected(name: str) -> Callable[[Tracer, Operand], Tracer]:
    return lambda x, y: _operate(name, y, x)


def _in_place(name: str) -> Callable[[Tracer, Operand], Tracer]:
    def update(x: Tracer, y: Operand) -> Any:
        if cell_of(x).is_scalar:
            return _operate(name, x, y)
        ufuncs.apply_in_place(name, cell_of(x), value_of(y))
        return x

    return update


def _numeric(name: str) -> tuple[Callable[[Tracer, Operand], Tracer], ...]:
    return _binary(name), _reflected(name), _in_place(name)


def _method(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **kwargs: dispatch.call(function, args, kwargs)


def _settable(view: Callable[..., Any]) -> Any:
    return property(_method(view), lambda x, value: view(x).fill(value))


def _part(**positions: int) -> Any:
    def get(x: Tracer) -> Tracer:
        value = value_of(x)
        if value.storage not in positions:
            raise AttributeError(f"{describe(value)} is not {' or '.join(positions)}")
        refusal = "it is a part of a sparse array"
        return Tracer(Cell(graph().unpack(value)[positions[value.storage]], refusal=refusal))

    return property(get)


class Tracer(Traced):
    """Stands for an array, a Python number or a size while `sluice.jit` traces a function."""

    __add__, __radd__, __iadd__ = _numeric("add")
    __sub__, __rsub__, __isub__ = _numeric("subtract")
    __mul__, __rmul__, __imul__ = _numeric("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _numeric("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _numeric("floor_divide")
    __mod__, __rmod__, __imod__ = _numeric("remainder")
    __pow__, __rpow__, __ipow__ = _numeric("power")
    __matmul__, __rmatmul__, __imatmul__ = _numeric("matmul")
    __and__, __rand__, __iand__ = _numeric("bitwise_and")
    __or__, __ror__, __ior__ = _numeric("bitwise_or")
    __xor__, __rxor__, __ixor__ = _numeric("bitwise_xor")
    __lshift__, __rlshift__, __ilshift__ = _numeric("left_shift")
    __rshift__, __rrshift__, __irshift__ = _numeric("right_shift")
    __lt__, __le__ = _binary("less"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater"), _binary("greater_equal")
    __eq__, __ne__ = _binary("equal"), _binary("not_equal")  # type: ignore[assignment]
    __neg__, __pos__ = _unary("negative"), _unary("positive")
    __abs__, __invert__ = _unary("absolute"), _unary("invert")
    conj = conjugate = _unary("conjugate")

    sum, prod, mean = _method(np.sum), _method(np.prod), _method(np.mean)
    min, max, var, std = _method(np.min), _method(np.max), _method(np.var), _method(np.std)
    any, all, cumsum = _method(np.any), _method(np.all), _method(np.cumsum)
    argmin, argmax, argsort = _method(np.argmin), _method(np.argmax), _method(np.argsort)
    copy, ravel, squeeze = _method(np.copy), _method(np.ravel), _method(np.squeeze)
    swapaxes, take, repeat = _method(np.swapaxes), _method(np.take), _method(np.repeat)
    nonzero, searchsorted = _method(np.nonzero), _method(np.searchsorted)
    clip, round, dot = _method(np.clip), _method(np.round), _method(np.dot)
    real, imag = _settable(np.real), _settable(np.imag)
    T, mT = property(_method(np.transpose)), property(_method(np.matrix_transpose))  # noqa: N815

    ids, values = _part(row_sparse=0), _part(row_sparse=1, csr=2)
    offsets, columns = _part(csr=0), _part(csr=1)
    indptr, indices, data = offsets, columns, _part(csr=2)

    @property
    def dtype(self) -> np.dtype[Any]:
        return dtype_named(self._cell.first.dtype)

    @property
    def ndim(self) -> int:
        return len(self._cell.first.shape)

    @property
    def shape(self) -> tuple[Any, ...]:
        """An int for each static axis, and a traced size for each other."""
        cell = cell_of(self)
        return tuple(
            weak(
                graph().dim(cell.first, axis),
                None if cell.argument is None else frozenset([(cell.argument, axis)]),
            )
            for axis in range(self.ndim)
        )

    @property
    def size(self) -> Any:
        return functools.reduce(operator.mul, self.shape) if self.ndim else 1

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> Tracer:
        if not copy and dtype_name(dtype) == self._cell.first.dtype:
            return self
        value = graph().cast(value_of(self), dtype_name(dtype))
        return wrap(value, is_array=not self._cell.is_scalar)

    def reshape(self, *shape: Any, **options: Any) -> Any:
        return dispatch.call(np.reshape, [self, shape[0] if len(shape) == 1 else shape], options)

    def transpose(self, *axes: Any) -> Any:
        is_spread = len(axes) > 1 or (len(axes) == 1 and isinstance(axes[0], int))
        return dispatch.call(np.transpose, [self, axes] if is_spread else [self, *axes], {})

    def flatten(self) -> Any:
        return self.copy().ravel()

    def fill(self, value: Operand) -> None:
        self[...] = value

    def sort(self, *args: Any, **kwargs: Any) -> None:
        self[...] = dispatch.call(np.sort, [self, *args], kwargs)

    def toarray(self) -> Tracer:
        """A sparse array as a dense one."""
        return wrap(graph().cast_storage(value_of(self), "dense"))

    def item(self) -> Any:
        return need_value(self, "item()")

    def tolist(self) -> Any:
        return need_value(self, "tolist()")

    def __getitem__(self, key: Any) -> Any:
        cell = cell_of(self)
        parsed = Key(key, cell.first)
        is_element = not parsed.has_ellipsis and all(i.index is not None for i in parsed.items)
        if parsed.is_advanced or is_element or cell.is_scalar or cell.first.storage == "csr":
            return wrap(parsed.get(strong(cell.read())))
        if parsed.is_whole:
            return self
        return Tracer(View(cell, parsed.get, parsed.put, is_packed=parsed.keeps_packing, key=key))

    def __setitem__(self, key: Any, value: Operand) -> None:
        cell = cell_of(self)
        source = cell_of(value) if isinstance(value, Traced) else None
        # `x[1:] += y` has updated x through the view, and then assigns the view to itself.
        if isinstance(source, View) and source.base is cell and source.key is key is not None:
            return
        parsed = Key(key, cell.first)
        if source is not cell or not parsed.is_whole:
            new = value_of(value)
            cell.update(lambda target: parsed.put(target, new))

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("len() of a traced scalar")
        size = self.shape[0]
        return int(need_value(size, "len()") if isinstance(size, Tracer) else size)

    def __iter__(self) -> Iterator[Tracer]:
        return (self[row] for row in range(len(self)))

    def __bool__(self) -> bool:
        return bool(need_value(self, "`if`, `while`, `and`, `or` or `not`"))

    def __index__(self) -> int:
        return operator.index(need_value(self, "a Python int"))

    def __int__(self) -> int:
        return int(need_value(self, "int()"))

    def __float__(self) -> float:
        return float(need_value(self, "float()"))

    def __round__(self, digits: int | None = None) -> Any:
        return round(need_value(self, "round()"), digits)

    def __divmod__(self, other: Operand) -> tuple[Tracer, Tracer]:
        return self // other, self % other

    def __repr__(self) -> str:
        return f"Tracer({describe(self._cell.first)})"

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if cell_of(self).first.is_weak:
            need_value(self, "a NumPy array")
        raise error(
            f"cannot make a NumPy array of the traced {describe(self._cell.first)}. Use"
            " sluice.asarray for np.asarray and np.array, and on a constant that cannot take traced"
            " operands, as in sluice.asarray(table)[ids]; sluice.callback runs any Python"
        )

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return dispatch.call(function, args, kwargs)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Operand, **kwargs: Any) -> Any:
        name = ufunc.__name__
        (out,) = kwargs.pop("out", [None])[:1]
        if method == "at" and len(inputs) == 3:
            target = target_of(inputs[0])
            return ufuncs.apply_at(name, target, Key(inputs[1], target.first), value_of(inputs[2]))
        if method == "reduce" and name in ufuncs.REDUCTIONS:
            reduce = getattr(np, ufuncs.REDUCTIONS[name])
            result = dispatch.call(reduce, inputs, {"axis": 0, **kwargs})
        elif method == "accumulate" and name == "add":
            result = dispatch.call(np.cumsum, inputs, {"axis": 0, **kwargs})
        elif method in ("__call__", "outer"):
            result = wrap(_call_ufunc(name, inputs, method == "outer", **kwargs))
        else:
            raise error(f"{name}.{method} is not supported")
        if out is None:
            return result
        ufuncs.store(target_of(out), value_of(result))
        return out


def wrap(value: Value, *, is_array: bool = False) -> Tracer:
    """A new array, or a scalar at rank 0."""
    return Tracer(Cell(strong(value), is_array=is_array))


def weak(value: Value, unknowns: Unknowns | None = None) -> Any:
    """Like `wrap`, but what acts as a Python number goes on doing so, and a literal is one."""
    if value.is_weak and value.literal is not None:
        return value.literal
    cell = Cell(value)
    cell.unknowns = unknowns
    return Tracer(cell)


def _operate(name: str, *operands: Operand) -> Any:
    # Like a Python number, a weak value may be compared with anything.
    if name in ("equal", "not_equal") and is_label(operands[1]) and value_of(operands[0]).is_weak:
        return NotImplemented
    values = [value_of(operand) for operand in operands]
    if not all(value.is_weak for value in values):
        return wrap(ufuncs.apply(name, *values))
    is_integer_power = name == "power" and all(value.dtype == "int64" for value in values)
    if is_integer_power and isinstance(operands[1], Traced) and cell_of(operands[1]).unknowns:
        # The exponent's sign decides the type: 2 ** -1 is a float.
        need_value(operands[1], "`**`")
    if name in _ARITHMETIC:
        # Python computes with bools as ints.
        one, zero = Value(1), Value(0)
        values = [graph().where(v, one, zero) if v.dtype == "bool" else v for v in values]
    known = [cell_of(x).unknowns for x in operands if isinstance(x, Traced)]
    unknowns = None if None in known else frozenset().union(*filter(None, known))
    return weak(ufuncs.apply(name, *values), unknowns)


def _call_ufunc(
    name: str, inputs: tuple[Operand, ...], is_outer: bool, dtype: DTypeLike = None, **others: Any
) -> Value:
    for key in others:
        raise error(f"the keyword '{key}' of the ufunc '{name}' is not supported")
    values = [(array_of if is_outer else value_of)(x) for x in inputs]
    if is_outer:
        values[0] = graph().expand_dims(values[0], range(-len(values[1].shape), 0))
    if dtype is not None:
        values = [graph().cast(value, dtype_name(dtype)) for value in values]
    result = ufuncs.apply(name, *values)
    if dtype is not None and (result.dtype != dtype_name(dtype) or result.dtype == "bool"):
        raise error(f"the keyword 'dtype' of the ufunc '{name}' is not supported")
    return result
