"""`torch.compile(f, backend="sluice")`."""

import functools
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch._guards import TracingContext
from torch.fx import Graph, GraphModule, Node
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import is_traceable_wrapper_subclass

from sluice._compile import check_names, compile
from sluice._torch import attention, capture, decompositions
from sluice._torch.calls import call_of
from sluice._torch.layouts import memory_order
from sluice._torch.lowering import lower, normalize
from sluice._torch.nodes import fake, is_tensor
from sluice._torch.segments import Partition, Segment, partition
from sluice._torch.writer import Writer


def compile_graph(
    module: GraphModule, inputs: Sequence[Any], *, options: Mapping[str, Any] | None = None
) -> Any:
    """`options` are those of `sluice.compile`."""
    check_names(options or {})
    build = functools.partial(_build, options=options or {}, reported=set())
    attention.keep_layouts(module)
    if not _needs_autograd(module):
        return build(lower(module, [*map(_faked, inputs)]))

    def compile_pass(lowered: GraphModule, _: object) -> Any:
        normalize(lowered)
        return make_boxed_func(build(lowered))

    with attention.unfused():
        return aot_autograd(
            fw_compiler=compile_pass,
            decompositions=decompositions.functional_table(),
            keep_inference_input_mutations=True,
        )(module, inputs)


def _needs_autograd(module: GraphModule) -> bool:
    """AOTAutograd also passes in the tensors that a graph holds, leaves the grad mode as the graph
    does, and unpacks tensor subclasses."""
    nodes = module.graph.nodes
    values = pytree.tree_leaves([*map(fake, nodes)])
    tensors = [x for x in values if isinstance(x, torch.Tensor)]
    if any(node.op == "get_attr" and is_tensor(node) for node in nodes):
        return True
    switches = [node.args[0] for node in nodes if node.target is torch._C._set_grad_enabled]
    modes = [torch.is_grad_enabled(), *switches]
    records = any(modes) and any(x.requires_grad for x in tensors)
    return records or modes[-1] != modes[0] or any(map(is_traceable_wrapper_subclass, tensors))


def _faked(x: Any) -> Any:
    """With the symbolic sizes that Dynamo chose."""
    if not isinstance(x, torch.Tensor):
        return x
    context = TracingContext.get()
    sizes = context.tensor_to_context.get(x)
    source = sizes and sizes.tensor_source
    return context.fake_mode.from_tensor(
        x, static_shapes=not sizes, symbolic_context=sizes, source=source, trace=False
    )


def _write(segment: Segment) -> str:
    with Writer("main", segment.inputs, segment.nodes).open() as writer:
        for node in segment.inputs:
            writer.argument(node, node.name, segment.order_of(node))
        writer.translate()
        for node in segment.outputs:
            writer.result(node, node.name, memory_order(node))
    return writer.source()


def _build(
    module: GraphModule, options: Mapping[str, Any], reported: set[str]
) -> Callable[..., Any]:
    cut = partition(module, _write)
    for lack in (lack for found in cut.lacking.values() for lack in found):
        if lack.op not in reported:
            reported.add(lack.op)
            lack.warn()
    forward: Callable[..., Any] = GraphModule(module, _stitch(cut, options)).forward
    if cut.lacking and torch._C._is_any_autocast_enabled():
        return functools.partial(_without_autocast, forward)
    return forward


def _without_autocast(forward: Callable[..., Any], *inputs: Any) -> Any:
    """The graph has its casts already."""
    with torch._C._DisableAutocast():
        return forward(*inputs)


def _stitch(cut: Partition, options: Mapping[str, Any]) -> Graph:
    """The graph, with a call in place of each segment."""
    graph = Graph()
    copies: dict[Node, Node] = {}

    def copy_of(node: Node) -> Node:
        if node not in copies:
            copies[node] = graph.node_copy(node, copy_of)
        return copies[node]

    pending = [*cut.segments]
    for node in cut.nodes:
        segment = cut.owners.get(node)
        if segment is None and not cut.is_derived(node):
            copy_of(node)
        elif segment in pending:
            pending.remove(segment)
            call = call_of(segment, compile(segment.source, **options))
            results = graph.call_function(call, (*map(copy_of, segment.inputs),))
            for position, output in enumerate(segment.outputs):
                copies[output] = graph.call_function(operator.getitem, (results, position))
    return graph


capture.widen_for(compile_graph)
