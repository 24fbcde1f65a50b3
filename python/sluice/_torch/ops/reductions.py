"""Sums, extremes and moments."""

from collections.abc import Sequence
from typing import TypeAlias

from sluice._native.builder import Value
from sluice._torch.rules import Op, cast, ranked, rule, widened
from sluice._tracing.functions.reductions import var
from sluice._tracing.operands import value_of
from sluice._tracing.trace import graph
from sluice._tracing.tracer import wrap

_Axes: TypeAlias = int | Sequence[int] | None


def _axes(x: Value, axes: _Axes) -> list[int] | None:
    """An empty list means all."""
    return ([axes] if isinstance(axes, int) else [*(axes or [])] or None) if x.shape else None


def _add_reduction(own: str, *names: str, in_result_type: bool = False) -> None:
    @rule(*names)
    def reduce(op: Op, x: Value, axes: _Axes = None, keeps: bool = False) -> Value:
        return graph().reduce(
            own, cast(x, op.dtype) if in_result_type else x, _axes(x, axes), keeps
        )


def _add_extreme(name: str) -> None:
    _add_reduction(name, f"{name}.default", f"a{name}", f"prims::a{name}")
    _add_reduction(f"arg{name}", f"arg{name}")

    @rule(f"{name}.dim")
    def with_position(op: Op, x: Value, axis: int, keeps: bool) -> list[Value]:
        return [graph().reduce(own, x, _axes(x, axis), keeps) for own in (name, f"arg{name}")]


def _add_truth(name: str) -> None:
    @rule(name)
    def truth(op: Op, x: Value, axes: _Axes = None, keeps: bool = False) -> Value:
        # Here an empty list means none.
        return graph().reduce(name, x, [] if axes == [] else _axes(x, axes), keeps)


for _name in ("sum", "prod", "mean"):
    _add_reduction(_name, _name, f"prims::{_name}", in_result_type=True)
for _name in ("min", "max"):
    _add_extreme(_name)
for _name in ("any", "all"):
    _add_truth(_name)


@rule("var.correction", "prims::var")
def variance(op: Op, x: Value, axes: _Axes, correction: float | None = None) -> Value:
    correction = op.options.get("correction", correction)
    options = {"ddof": 1 if correction is None else correction}
    keeps = op.options.get("keepdim", False)
    return value_of(var(wrap(cast(x, widened(x.dtype))), _axes(x, axes), keepdims=keeps, **options))


@rule("cumsum")
def cumsum(op: Op, x: Value, axis: int) -> Value:
    # The builder widens integers and bools itself.
    is_widened = op.dtype == "int64" and "float" not in x.dtype
    return graph().cumsum(ranked(x if is_widened else cast(x, op.dtype)), axis)
