"""NumPy's and SciPy's universal functions, by name, on values."""

import math
from collections.abc import Callable

from sluice._native.builder import Value, binary_ops, result_type, unary_ops
from sluice._tracing.cells import Cell
from sluice._tracing.indexing import Key
from sluice._tracing.operands import check_same_kind, kind_of
from sluice._tracing.trace import error, graph

REDUCTIONS = {
    "add": "sum",
    "multiply": "prod",
    "minimum": "min",
    "maximum": "max",
    "logical_or": "any",
    "logical_and": "all",
}
_SCATTERS = {"add": "add", "subtract": "add", "minimum": "min", "maximum": "max"}


def as_float(x: Value) -> Value:
    """In the type that NumPy's float functions give."""
    if kind_of(x) in ("float", "complex"):
        return x
    return graph().cast(x, "float64" if x.dtype in ("int32", "int64") else "float16")


def _scaling(factor: float) -> Callable[[Value], Value]:
    return lambda x: apply("multiply", as_float(x), Value(factor))


def _float_power(x: Value, y: Value) -> Value:
    dtype = result_type([x, y, graph().cast(Value(0), "float64")])
    return apply("power", graph().cast(x, dtype), graph().cast(y, dtype))


def _power(x: Value, y: Value) -> Value:
    """The builder would round a negative power of an integer toward zero."""
    result = graph().binary("power", x, y)
    if kind_of(result) == "int" == kind_of(y) and y.literal is None:
        is_whole = graph().reduce("all", apply("greater_equal", y, Value(0)), None, False)
        graph().check(is_whole, "an integer's power must not be negative; make the base a float")
    return result


_COMPOSED: dict[str, Callable[..., Value]] = {
    "positive": lambda x: x,
    "rint": lambda x: graph().unary("rint", as_float(x)),
    "fabs": lambda x: apply("absolute", as_float(x)),
    "deg2rad": _scaling(math.pi / 180),
    "radians": _scaling(math.pi / 180),
    "rad2deg": _scaling(180 / math.pi),
    "degrees": _scaling(180 / math.pi),
    "power": _power,
    "float_power": _float_power,
    "matmul": lambda x, y: graph().matmul(x, y),
}


def apply(name: str, *operands: Value) -> Value:
    if name in _COMPOSED:
        return _COMPOSED[name](*operands)
    if name in unary_ops:
        return graph().unary(name, *operands)
    if name in binary_ops:
        return graph().binary(name, *operands)
    raise error(f"the ufunc '{name}' is not supported")


def store(target: Cell, value: Value) -> None:
    """`out=`, and the in-place operators."""
    check_same_kind(value, target.first)
    target.assign(value)


def apply_in_place(name: str, target: Cell, operand: Value) -> None:
    if operand.storage != "row_sparse" or name not in ("add", "subtract"):
        store(target, apply(name, target.read(), operand))
        return
    check_same_kind(operand, target.first)

    def change_stored_rows(dense: Value) -> Value:
        is_float = dense.dtype == operand.dtype and dense.dtype in ("float32", "float64")
        if dense.storage == "state" and is_float:
            graph().sgd(dense, operand, Value(1.0 if name == "subtract" else -1.0))
            return dense
        is_alike = apply("equal", graph().dim(dense, 0), graph().dim(operand, 0))
        graph().check(is_alike, "a row-sparse array must have as many rows as the one it updates")
        ids, rows = graph().unpack(operand)
        held = graph().take(dense, ids, 0, "raise")
        return graph().put(dense, [ids], apply(name, held, rows), "set", 0)

    target.update(change_stored_rows)


def apply_at(name: str, target: Cell, key: Key, operand: Value) -> None:
    if name not in _SCATTERS:
        raise error(f"{name}.at is not supported; {', '.join(_SCATTERS)} are")
    check_same_kind(operand, target.first)
    if name == "subtract":
        operand = apply("negative", graph().cast(operand, target.first.dtype))
    target.update(lambda held: key.put(held, operand, _SCATTERS[name]))
