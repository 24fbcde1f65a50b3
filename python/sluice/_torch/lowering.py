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

from sluice._torch import attention, decompositions
from sluice._torch.nodes import fake, has_effect, is_tensor, placeholders, subgraphs
from sluice._torch.reinplace import reinplace

aten = torch.ops.aten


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
        for function in subgraphs(node):
            normalize(function)
        if isinstance(node.target, OpOverload) and node.target._schema.is_mutable:
            _use_target_instead(node)
        elif node.target in (aten.view.default, aten._unsafe_view.default):
            _restore_repeat(node)
    module.graph.eliminate_dead_code(has_effect)
    reinplace(module)
    module.graph.eliminate_dead_code(has_effect)
    module.recompile()


def _use_target_instead(node: Node) -> None:
    schema = node.target._schema
    if torch.Tag.inplace_view in node.target.tags:
        # Later nodes refer to this one for the new shape, so it may as well be a view.
        view = getattr(
            getattr(aten, node.target._opname[:-1], None), schema.overload_name or "default", None
        )
        if view and view.is_view and node.args[0].op != "placeholder":
            node.target = view
    elif len(schema.returns) == 1 and schema.returns[0].alias_info and is_tensor(node):
        outs = [node.kwargs[one.name] for one in schema.arguments if one.is_out]
        if not outs:
            node.replace_all_uses_with(node.args[0])


def _restore_repeat(node: Node) -> None:
    """`repeat_interleave` with one count has fallen apart before any back end sees it."""
    chain = [node]
    for op in (aten.clone.default, aten.expand.default, aten.unsqueeze.default):
        chain.append(chain[-1].args[0])
        if chain[-1].target is not op or len(chain[-1].users) > 1:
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
