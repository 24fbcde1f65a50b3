"""The table of PyTorch's ops that Sluice has. `ops` fills it in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias, TypeVar

import torch
from torch._ops import OpOverload
from torch.fx import Node

from sluice._native.builder import Value
from sluice._torch.nodes import dtype_name, fake
from sluice._tracing.trace import graph

# A tensor, a size that is known only at run time, or a Python number.
Operand: TypeAlias = Value | complex
Size: TypeAlias = Value | int
Function = TypeVar("Function", bound=Callable[..., Any])

HALVES = ("float16", "bfloat16")


class UnsupportedError(Exception):
    """Sluice lacks this form of an op. The message completes the op's name."""


@dataclass
class Op:
    """One use of an op. A rule gets this, and then the op's positional arguments."""

    node: Node
    # The arguments that go only by keyword.
    options: dict[str, Any]

    @property
    def dtype(self) -> str:
        """That of the first result. The translator casts what a rule returns to it."""
        result = fake(self.node)
        return dtype_name((result if isinstance(result, torch.Tensor) else result[0]).dtype)

    def example(self, position: int) -> Any:
        """PyTorch's stand-in for an argument."""
        return torch.fx.map_arg(self.node.args[position], fake)

    def common_dtype(self) -> str:
        """The type to which PyTorch promotes the first two arguments."""
        numbers = {torch.SymBool: True, torch.SymInt: 1, torch.SymFloat: 1.0}
        operands = [numbers.get(type(x), x) for x in (self.example(0), self.example(1))]
        return dtype_name(torch.result_type(*operands))

    def uses(self, result: int) -> bool:
        return any(user.args[1] == result for user in self.node.users)


class Rule(NamedTuple):
    function: Callable[..., Any]
    # It gives its first operand with some elements changed, and changes a state in place.
    is_update: bool = False
    # For a view: gives the base, from the base and the view's new contents.
    undo: Callable[..., Value] | None = None
    takes_csr: bool = False


_rules: dict[str, Rule] = {}


def rule(*names: str, **traits: Any) -> Callable[[Function], Function]:
    """A name is an op's, as in `sum`, or one overload's. Without a namespace it is ATen's."""

    def register(function: Function) -> Function:
        for name in names:
            _rules[name if "::" in name else f"aten::{name}"] = Rule(function, **traits)
        return function

    return register


def rule_for(target: object) -> Rule | None:
    """An update also serves its form that works in place."""
    if not isinstance(target, OpOverload):
        return None
    schema = target._schema
    if any(argument.is_out for argument in schema.arguments):
        return None
    name = schema.name.removesuffix("_") if schema.is_mutable else schema.name
    found = _rules.get(f"{name}.{schema.overload_name or 'default'}") or _rules.get(name)
    return found if found and (found.is_update or not schema.is_mutable) else None


def value(x: Operand) -> Value:
    return x if isinstance(x, Value) else Value(x)


def cast(x: Operand, dtype: str) -> Value:
    x = value(x)
    return x if x.dtype == dtype and not x.is_weak else graph().cast(x, dtype)


def widened(dtype: str) -> str:
    """The type in which PyTorch computes."""
    return "float32" if dtype in HALVES else dtype


def ranked(x: Value) -> Value:
    """PyTorch lets a tensor of rank 0 stand for one of shape (1,) wherever an axis is named."""
    return x if x.shape else graph().reshape(x, [Value(1)])
