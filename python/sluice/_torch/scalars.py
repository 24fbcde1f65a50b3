"""Arithmetic on PyTorch's symbolic sizes and numbers, and its assertions about them."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import torch
from torch.fx import Node

from sluice._native.builder import Value
from sluice._torch.nodes import fake, root_of, static_size
from sluice._torch.rules import Op, Operand, Size, cast, rule, value
from sluice.tracing.operands import sizes, value_of
from sluice.tracing.trace import graph
from sluice.tracing.tracer import weak

aten = torch.ops.aten

ASSERTIONS = ("aten._assert_scalar", "aten._assert_async", "aten.sym_constrain_range")


def _python(function: Callable[..., Any]) -> Callable[..., Value]:
    """The tracer computes with sizes as Python does."""
    return lambda *operands: value_of(function(*(weak(value(x)) for x in operands)))


def _binary(name: str) -> Callable[..., Value]:
    return lambda x, y: graph().binary(name, value(x), value(y))


def _unary(name: str, dtype: str) -> Callable[..., Value]:
    return lambda x: cast(graph().unary(name, value(x)), dtype)


_OPERATORS = "add sub mul truediv floordiv mod neg pos abs and_ or_ xor lshift rshift"
FUNCTIONS: dict[object, Callable[..., Value]] = {
    **{
        getattr(operator, name): _python(getattr(operator, name))
        for name in (*_OPERATORS.split(), "eq", "ne", "lt", "le", "gt", "ge")
    },
    operator.pow: _binary("power"),
    math.floor: _unary("floor", "int64"),
    math.ceil: _unary("ceil", "int64"),
    math.trunc: _unary("trunc", "int64"),
    torch.sym_int: _unary("trunc", "int64"),
    torch.sym_float: lambda x: cast(x, "float64"),
    torch.sym_not: _unary("logical_not", "bool"),
    torch._sym_sqrt: _unary("sqrt", "float64"),
    torch.sym_max: _binary("maximum"),
    torch.sym_min: _binary("minimum"),
    torch.sym_ite: lambda *operands: graph().where(*map(value, operands)),
    torch.sym_sum: lambda *terms: functools.reduce(
        _binary("add"), terms[0] if isinstance(terms[0], list | tuple) else terms
    ),
}


@rule("sym_size.int")
def size(op: Op, x: Value, axis: int) -> Value:
    return graph().dim(x, axis)


@rule("sym_numel")
def count(op: Op, x: Value) -> Value:
    return functools.reduce(_binary("multiply"), sizes(x), Value(1))


@rule("_local_scalar_dense")
def item(op: Op, x: Value) -> Value:
    """A range that `torch._check` gave it spares the host sync of a size with no bound."""
    number = fake(op.node)
    element = graph().reshape(x, [])
    if not isinstance(number, torch.SymInt):
        return cast(element, "bool" if isinstance(number, torch.SymBool | bool) else "float64")
    bounds = number.node.shape_env.bound_sympy(number.node.expr)
    element = cast(element, "int64")
    if bounds.lower >= 0 and bounds.upper < 2**62:
        return graph().assume_bound(element, Value(int(bounds.upper)), 0)
    return element


@rule("_assert_scalar", "_assert_async")
def check(op: Op, condition: Operand, message: str = "an assertion failed") -> None:
    if not _always_holds(op.node.args[0]):
        truth = graph().reshape(cast(condition, "bool"), [])
        graph().check(truth, message.partition(" on node ")[0])


@rule("sym_constrain_range", "sym_constrain_range_for_size")
def check_range(op: Op, number: Size) -> None:
    low, high = op.options["min"], op.options["max"]
    low = 0 if low is None and "for_size" in str(op.node.target) else low
    least, most = _interval(op.node.args[0])
    if low is not None and least < low:
        graph().check(FUNCTIONS[operator.ge](number, low), f"a size must be at least {low}")
    if high is not None and most > high:
        graph().check(FUNCTIONS[operator.le](number, high), f"a size must be at most {high}")


def _always_holds(condition: object) -> bool:
    """PyTorch asserts the range of each size that depends on the data. Its own record of that
    range cannot prove this, since it also holds what the user has only claimed."""
    if not isinstance(condition, Node):
        return bool(condition)
    if condition.target not in (operator.le, operator.ge):
        return False
    small, large = condition.args[:: 1 if condition.target is operator.le else -1]
    return _interval(small)[1] <= _interval(large)[0]


def _interval(number: object) -> tuple[float, float]:
    if isinstance(number, int):
        return number, number
    if not isinstance(number, Node) or number.target is not aten.sym_size.int:
        return -math.inf, math.inf
    source = root_of(number.args[0])
    source = source.args[0] if source.target is operator.getitem else source
    if source.target is not number.args[0].target and number.args[0].target is not operator.getitem:
        return 0, math.inf
    return 0, _most_selected(source)


def _most_selected(node: Node) -> float:
    """No size of what an op selects is above the number of elements that it selects from."""
    name = getattr(node.target, "_opname", None)
    if name not in ("nonzero", "_unique", "_unique2", "unique_consecutive", "nms", "batched_nms"):
        return math.inf
    shape = fake(node.args[0]).shape[: 1 if name.endswith("nms") else None]
    known = [*map(static_size, shape)]
    return math.inf if None in known else math.prod(known)
