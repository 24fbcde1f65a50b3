"""Arithmetic on PyTorch's symbolic sizes and numbers."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import torch

from sluice._native.builder import Value
from sluice._torch.nodes import fake
from sluice._torch.rules import Op, cast, rule, value
from sluice._tracing.operands import kind_of, sizes, value_of
from sluice._tracing.trace import graph
from sluice._tracing.tracer import weak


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
    torch.sym_float: functools.partial(cast, dtype="float64"),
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
        return cast(element, "float64") if kind_of(x) == "float" else element
    bounds = number.node.shape_env.bound_sympy(number.node.expr)
    element = cast(element, "int64")
    if bounds.lower >= 0 and bounds.upper < 2**62:
        return graph().assume_bound(element, Value(int(bounds.upper)), 0)
    return element
