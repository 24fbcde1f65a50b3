"""What an FX node says: its type, its source line, and the memory that it shares or writes."""

import operator
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from torch._ops import OperatorBase, OpOverload
from torch.fx import GraphModule, Node

from sluice._tracing.trace import Location

UNKNOWN = Location("<unknown>", 1, 1)

_FRAME = re.compile(r'^ *File "(.*)", line (\d+)', re.MULTILINE)
_TORCH = Path(torch.__file__).parent
_LIBRARIES = (_TORCH, _TORCH.with_name("torchvision"), Path(__file__).parent)


def fake(node: Node) -> Any:
    """PyTorch's stand-in for the node's value."""
    return node.meta.get("val", node.meta.get("example_value"))


def is_tensor(node: Node) -> bool:
    return isinstance(fake(node), torch.Tensor)


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def static_size(size: Any) -> int | None:
    if isinstance(size, int):
        return size
    return int(size.node.expr) if size.node.expr.is_number else None


def location_of(node: Node) -> Location | None:
    """The innermost line that is not PyTorch's own, or else the innermost."""
    frames = _FRAME.findall(node.meta.get("stack_trace") or "")
    own = [one for one in frames if not any(map(Path(one[0]).is_relative_to, _LIBRARIES))]
    return next((Location(file, int(line), 1) for file, line in reversed(own or frames)), None)


def name_of(node: Node) -> str:
    """As in `aten.add`."""
    if isinstance(node.target, OpOverload):
        return str(node.target.overloadpacket)
    return str(getattr(node.target, "__name__", node.target))


def attribute_of(node: Node) -> Any:
    return operator.attrgetter(node.target)(node.graph.owning_module)


def subgraphs(node: Node) -> list[GraphModule]:
    """The functions of a branch or a loop."""
    held = [attribute_of(given) for given in node.all_input_nodes if given.op == "get_attr"]
    return [function for function in held if isinstance(function, GraphModule)]


def placeholders(module: GraphModule) -> list[Node]:
    return list(module.graph.find_nodes(op="placeholder", sort=False))


def maker_of(node: Node) -> Node:
    """The op itself, for one of its several results."""
    return node.args[0] if node.target is operator.getitem else node


def is_view(node: Node) -> bool:
    op = maker_of(node).target
    return isinstance(op, OpOverload) and bool(op.is_view)


def root_of(node: Node) -> Node:
    """The node that made the memory."""
    return root_of(node.args[0]) if is_view(node) else node


def written_by(node: Node) -> list[Node]:
    """The roots that the node changes in place."""
    if node.target is torch.ops.higher_order.cond:
        return [
            root_of(operand)
            for branch in subgraphs(node)
            for operand, parameter in zip(node.args[3], placeholders(branch), strict=True)
            if parameter in written_roots(branch.graph.nodes)
        ]
    if not isinstance(node.target, OpOverload) or not node.target._schema.is_mutable:
        return []
    targets: list[Node] = []
    for at, declared in enumerate(node.target._schema.arguments):
        if declared.alias_info and declared.alias_info.is_write:
            given = node.args[at] if at < len(node.args) else node.kwargs.get(declared.name)
            torch.fx.map_arg(given, targets.append)
    return [*map(root_of, targets)]


def written_roots(nodes: Iterable[Node]) -> set[Node]:
    return {root for node in nodes for root in written_by(node)}


def has_effect(node: Node) -> bool:
    # What gives nothing, such as a Triton kernel, is there for its effect.
    if isinstance(node.target, OperatorBase) and fake(node) is None:
        return True
    inner = (inner for function in subgraphs(node) for inner in function.graph.nodes)
    return node.is_impure() or any(n.op == "call_function" and has_effect(n) for n in inner)
