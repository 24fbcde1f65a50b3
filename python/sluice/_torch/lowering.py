"""Brings a graph of PyTorch's to the form that the translator takes."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._guards import detect_fake_mode
from torch._ops import OpOverload
from torch._subclasses import FakeTensorMode
from torch.fx import GraphModule, Node
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.experimental.symbolic_shapes import (
    PropagateUnbackedSymInts,
    ShapeEnv,
    statically_known_true,
    sym_eq,
)
from torch.fx.traceback import preserve_node_meta

from sluice._torch import attention, decompositions, mistyped
from sluice._torch.nodes import (
    fake,
    has_effect,
    is_tensor,
    is_view,
    placeholders,
    subgraphs,
    written_by,
)
from sluice._torch.reinplace import reinplace

aten = torch.ops.aten

_RESHAPING = {
    aten.t_.default: aten.t.default,
    aten.transpose_.default: aten.transpose.int,
    aten.unsqueeze_.default: aten.unsqueeze.default,
    aten.squeeze_.default: aten.squeeze.default,
    aten.squeeze_.dim: aten.squeeze.dim,
    aten.squeeze_.dims: aten.squeeze.dims,
    aten.detach_.default: aten.detach.default,
}


def lower(
    module: GraphModule,
    examples: Sequence[Any],
    finish: Callable[[Any, Any], Any] = lambda inputs, outputs: outputs,
) -> GraphModule:
    """Traces it down to ATen ops, on fake tensors, without functionalizing it. `finish` is traced
    too, and gives the results."""
    mode = detect_fake_mode(examples) or FakeTensorMode(shape_env=ShapeEnv())

    def run(*args: Any) -> Any:
        return finish(args, PropagateUnbackedSymInts(module).run(*args))

    with (
        mode,
        torch.no_grad(),
        preserve_node_meta(),
        enable_python_dispatcher(),
        attention.unfused(),
    ):
        lowered = make_fx(run, dict(decompositions.table()))(*examples)
    normalize(lowered)
    return lowered


def normalize(module: GraphModule) -> None:
    """Afterwards only views share memory with another node, and no node is dead."""
    _take_sizes_from_tensors(module)
    for node in module.graph.nodes:
        mistyped.correct(node)
        for function in subgraphs(node):
            normalize(function)
        if isinstance(node.target, OpOverload) and node.target._schema.is_mutable:
            _use_target_instead(node)
        elif node.target in (aten.view.default, aten._unsafe_view.default):
            _restore_repeat(node)
    for check in module.graph.find_nodes(op="call_function", target=aten._assert_scalar.default):
        if _is_about_layout(check.args[0]):
            module.graph.erase_node(check)
    # `x[0] += y` has updated x through a view, and then assigns that view to itself.
    for copy in module.graph.find_nodes(op="call_function", target=aten.copy_.default):
        if _is_same_view(*copy.args[:2]):
            module.graph.erase_node(copy)
    module.graph.eliminate_dead_code(has_effect)
    reinplace(module)
    module.graph.eliminate_dead_code(has_effect)
    module.recompile()


def _use_target_instead(node: Node) -> None:
    schema = node.target._schema
    if node.target in _RESHAPING and node.args[0].op != "placeholder":
        # Later nodes refer to this one for the new shape, so it may as well be a view.
        node.target = _RESHAPING[node.target]
    elif is_tensor(node) and torch.Tag.inplace_view not in node.target.tags:
        aliases = [one.alias_info for one in (schema.returns[0], schema.arguments[0])]
        if all(aliases) and aliases[0].before_set == aliases[1].before_set:
            node.replace_all_uses_with(node.args[0])


def _is_about_layout(number: object) -> bool:
    """PyTorch also asserts the range of an offset in memory, which has no meaning here."""
    if not isinstance(number, Node) or is_tensor(number):
        return False
    is_layout = number.target in (aten.sym_storage_offset.default, aten.sym_stride.int)
    return is_layout or any(map(_is_about_layout, number.all_input_nodes))


def _is_same_view(first: Node, second: object) -> bool:
    if first is second or not (isinstance(second, Node) and is_view(first)):
        return first is second
    own, other = ((node.target, node.args[1:], node.kwargs) for node in (first, second))
    return own == other and _is_same_view(first.args[0], second.args[0])


def _restore_repeat(node: Node) -> None:
    """`repeat_interleave` with one count has fallen apart before any back end sees it."""
    chain = [node]
    for op in (aten.clone.default, aten.expand.default, aten.unsqueeze.default):
        chain.append(chain[-1].args[0])
        if chain[-1].target is not op or len(chain[-1].users) > 1:
            return
    if any(written_by(other) for other in node.graph.nodes if chain[1] < other < node):
        return
    (x, after), shape = chain[3].args, chain[2].args[1]
    if after < 1 or len(shape) != fake(x).ndim + 1 or shape[after] == -1:
        return
    expected = [*fake(x).shape]
    expected[after - 1] *= fake(chain[2]).shape[after]
    if statically_known_true(sym_eq([*fake(node).shape], expected)):
        node.target, node.args = aten.repeat_interleave.self_int, (x, shape[after], after - 1)


def _take_sizes_from_tensors(module: GraphModule) -> None:
    """A tensor's size has a bound, where an integer argument would cost a host sync."""
    arguments = placeholders(module)
    axes = {
        size.node.expr: (node, axis)
        for node in reversed(arguments)
        if is_tensor(node)
        for axis, size in enumerate(fake(node).shape)
        if isinstance(size, torch.SymInt)
    }
    for node in arguments:
        if isinstance(fake(node), torch.SymInt) and (source := axes.get(fake(node).node.expr)):
            with module.graph.inserting_after(arguments[-1]):
                size = module.graph.call_function(aten.sym_size.int, source)
            size.meta["val"] = fake(node)
            node.replace_all_uses_with(size)
