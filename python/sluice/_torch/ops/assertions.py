"""PyTorch's assertions, which become checks on the device unless they always hold."""

import math
import operator
from typing import Any

import torch
from torch.fx import Graph, Node
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols
from torch.utils import _pytree as pytree

from sluice._torch.nodes import fake, name_of, static_size
from sluice._torch.rules import Op, Operand, Size, cast, rule
from sluice._torch.scalars import FUNCTIONS
from sluice._tracing.trace import graph

aten = torch.ops.aten

ASSERTIONS = ("aten._assert_scalar", "aten._assert_async", "aten.sym_constrain_range")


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
    return _is_slice_of(small, large) or _interval(small)[1] <= _interval(large)[0]


def _is_size(number: object) -> bool:
    return isinstance(number, Node) and number.target is aten.sym_size.int


def _is_slice_of(part: Any, whole: Any) -> bool:
    maker = _origin_of(fake(part), part.graph) if _is_size(part) and _is_size(whole) else None
    is_slice = maker is not None and maker.target is aten.slice.Tensor
    return is_slice and str(_sliced_size(maker)) == str(fake(whole))


def _sliced_size(node: Any) -> Any:
    return fake(node.args[0]).shape[node.args[1]]


def _interval(number: Any) -> tuple[float, float]:
    if isinstance(number, int):
        return number, number
    if not _is_size(number):
        return -math.inf, math.inf
    return 0, _most(fake(number), number.graph)


def _most(size: Any, nodes: Graph) -> float:
    """No size of what an op selects is above the number of elements that it selects from."""
    if (known := static_size(size)) is not None:
        return known
    maker = _origin_of(size, nodes)
    if maker is None or maker.op == "placeholder":
        bounds = size.node.shape_env.bound_sympy(size.node.expr)
        return math.inf if free_unbacked_symbols(size) else float(bounds.upper)
    operand = maker.args[0]
    match name_of(maker):
        case "aten.index":
            masks = [x for x in maker.all_input_nodes[1:] if fake(x).dtype == torch.bool]
            among = fake(masks[0]).shape if len(masks) == 1 else None
        case "aten.nonzero" | "aten._unique" | "aten._unique2" | "aten.unique_consecutive":
            among = fake(operand).shape
        case "aten.masked_select":
            among = torch.broadcast_shapes(*(fake(x).shape for x in maker.args))
        case "aten.slice":
            among = [_sliced_size(maker)]
        case "aten.unique_dim":
            among = [fake(operand).shape[maker.args[1]]]
        case _:
            among = None
    return math.inf if among is None else math.prod(_most(one, nodes) for one in among)


def _origin_of(size: Any, nodes: Graph) -> Node | None:
    is_open = static_size(size) is None
    return next((node for node in nodes.nodes if is_open and _has_size(node, size)), None)


def _has_size(node: Node, size: torch.SymInt) -> bool:
    shapes = (x.shape for x in pytree.tree_leaves(fake(node)) if isinstance(x, torch.Tensor))
    symbolic = (one for shape in shapes for one in shape if isinstance(one, torch.SymInt))
    return any(one.node.expr == size.node.expr for one in symbolic)
