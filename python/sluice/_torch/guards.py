"""What tracing assumed about the arguments' dynamic sizes, as checks in the program."""

from collections.abc import Iterator, Mapping
from typing import Any

import sympy
import torch
from torch.fx import Node
from torch.utils._sympy.interp import sympy_interp
from torch.utils._sympy.reference import PythonReferenceAnalysis

from sluice._torch.nodes import fake, is_tensor, static_size
from sluice._tracing.operands import value_of
from sluice._tracing.trace import graph
from sluice._tracing.tracer import Tracer, weak

# PyTorch traces as if no dynamic size were 0 or 1, and lets an exported program take those too.
_LEAST_TRACED = 2


def _assumptions(shape_env: Any, symbols: Mapping[Any, Any]) -> Iterator[Any]:
    for symbol in symbols:
        bounds = shape_env.var_to_range[symbol]
        if bounds.lower > _LEAST_TRACED:
            yield sympy.Ge(symbol, bounds.lower)
        if bounds.upper < 2**62:
            yield sympy.Le(symbol, bounds.upper)
    for guard in dict.fromkeys(shape_env.simplify(guard.expr) for guard in shape_env.guards):
        if guard.free_symbols <= symbols.keys() and not shape_env._maybe_evaluate_static(guard):
            yield guard


def check_sizes(names: Mapping[Node, str], cells: Mapping[Node, Any]) -> None:
    axes: list[tuple[torch.SymInt, Any, Any]] = [
        (size, Tracer(cells[node]).shape[axis], sympy.Symbol(f"{name}.shape[{axis}]"))
        for node, name in names.items()
        if is_tensor(node)
        for axis, size in enumerate(fake(node).shape)
        if static_size(size) is None
    ]
    axes += [
        (fake(node), weak(cells[node]), sympy.Symbol(name))
        for node, name in names.items()
        if isinstance(fake(node), torch.SymInt)
    ]
    if not axes:
        return
    sizes, labels = {}, {}
    for size, traced, label in reversed(axes):
        if size.node.expr.is_symbol:
            sizes[size.node.expr], labels[size.node.expr] = traced, label

    def evaluate(expression: Any) -> Any:
        return sympy_interp(PythonReferenceAnalysis, sizes, expression)

    def require(truth: Any, claim: Any) -> None:
        graph().check(value_of(truth), f"the function was traced for {claim.xreplace(labels)}")

    for size, traced, label in axes:
        expression = size.node.expr
        if labels.get(expression) != label and expression.free_symbols <= sizes.keys():
            require(traced == evaluate(expression), sympy.Eq(label, expression))
    for assumption in _assumptions(axes[0][0].node.shape_env, sizes):
        require(evaluate(assumption), assumption)
