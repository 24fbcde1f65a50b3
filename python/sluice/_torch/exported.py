"""`sluice.from_torch`: a function or an exported program as the source of one program."""

import copy
from collections.abc import Sequence
from typing import Any

import torch
from torch._subclasses import FakeTensor
from torch.export import ExportedProgram
from torch.export.graph_signature import ConstantArgument, InputKind, OutputKind
from torch.fx import GraphModule, Node
from torch.utils import _pytree as pytree

from sluice._errors import TraceError
from sluice._torch import attention, vision
from sluice._torch.exporting import export
from sluice._torch.guards import check_sizes
from sluice._torch.lowering import lower
from sluice._torch.nodes import fake, placeholders, written_roots
from sluice._torch.segments import Segment, partition
from sluice._torch.signature import Signature
from sluice._torch.translator import problem_with
from sluice._torch.writer import Writer

_MUTATIONS = (
    OutputKind.BUFFER_MUTATION,
    OutputKind.PARAMETER_MUTATION,
    OutputKind.USER_INPUT_MUTATION,
)


def _lower(exported: ExportedProgram) -> GraphModule:
    """A functionalized program returns the new contents of what it updates. Here it writes them."""
    if any(isinstance(x, FakeTensor) for x in exported.constants.values()):
        raise TraceError("PyTorch lost track of a tensor in exporting; write x.detach() for x.data")
    module = GraphModule(exported.graph_module, copy.deepcopy(exported.graph))
    attention.keep_layouts(module)
    signature = exported.graph_signature
    names = [spec.target or spec.arg.name for spec in signature.input_specs]

    def finish(inputs: Sequence[Any], outputs: Sequence[Any]) -> list[Any]:
        pairs = [*zip(signature.output_specs, outputs, strict=True)]
        for spec, new in pairs:
            if spec.kind in _MUTATIONS:
                inputs[names.index(spec.target)].copy_(new)
            elif spec.kind != OutputKind.USER_OUTPUT:
                raise TraceError(f"Sluice lacks exported results of the kind {spec.kind.name}")
        return [x for spec, x in pairs if spec.kind == OutputKind.USER_OUTPUT]

    return lower(module, [*map(fake, placeholders(module))], finish)


def _is_literal(node: Node) -> bool:
    """Export also makes an input of a tensor that the function spells out."""
    return {user.target for user in node.users} == {torch.ops.aten.lift_fresh_copy.default}


class Imported:
    """The program's arguments are the function's tensors, and then the weights."""

    def __init__(self, function: Any, examples: Sequence[Any] | None, dynamic_shapes: Any) -> None:
        with vision.traceable():
            exported = export(function, examples, dynamic_shapes)
            self.module = _lower(exported)
        self.name = getattr(function, "__name__", type(function).__name__).strip("<>")
        self.nodes = [n for n in self.module.graph.nodes if n.op not in ("placeholder", "output")]
        self._refuse_lacks()

        self.inputs: dict[Node, str] = {}
        self.weights: dict[Node, tuple[str, torch.Tensor]] = {}
        self.literals: dict[Node, torch.Tensor] = {}
        fixed: dict[int, object] = {}
        held = {**exported.state_dict, **exported.constants}
        specs = exported.graph_signature.input_specs
        for node, spec in zip(placeholders(self.module), specs, strict=True):
            if spec.kind != InputKind.USER_INPUT and _is_literal(node):
                self.literals[node] = held[spec.target]
            elif spec.kind != InputKind.USER_INPUT:
                if node.users:
                    self.weights[node] = spec.target, held[spec.target].detach()
            elif isinstance(spec.arg, ConstantArgument):
                fixed[len(fixed) + len(self.inputs)] = spec.arg.value
            else:
                self.inputs[node] = spec.arg.name
        returned = pytree.tree_leaves(self.module.graph.output_node().args)
        self.results = [x for x in returned if isinstance(x, Node)]
        self.written = written_roots(self.nodes)
        self.signature = Signature(
            exported.call_spec,
            fixed,
            [tensor for _, tensor in self.weights.values()],
            {at: x for at, x in enumerate(returned) if not isinstance(x, Node)},
            [at for at, node in enumerate([*self.inputs, *self.weights]) if node in self.written],
        )

    def _refuse_lacks(self) -> None:
        def write(segment: Segment) -> str:
            return self._write({node: node.name for node in segment.inputs}, {}, segment.nodes, [])

        lacks = [lack for found in partition(self.module, write).lacking.values() for lack in found]
        if lacks:
            lines = dict.fromkeys(f"  {lack.location}: {lack.op}" for lack in lacks)
            raise TraceError("\n".join(["Sluice lacks these ops:", *lines]))

    def source(self, *, embeds_weights: bool = False) -> str:
        arguments, constants = dict(self.inputs), dict(self.literals)
        for node, (name, tensor) in self.weights.items():
            if embeds_weights and node not in self.written:
                constants[node] = tensor
            else:
                arguments[node] = name
        return self._write(arguments, constants, self.nodes, self.results)

    def _write(
        self,
        arguments: dict[Node, str],
        constants: dict[Node, torch.Tensor],
        nodes: list[Node],
        results: list[Node],
    ) -> str:
        with Writer(self.name, [*arguments, *constants], nodes).open() as writer:
            for node, name in arguments.items():
                if problem := problem_with(fake(node)):
                    raise TraceError(f"Sluice lacks arguments {problem}, such as '{name}'")
                writer.argument(node, name)
            for node, tensor in constants.items():
                writer.constant(node, tensor)
            check_sizes(arguments, writer.translator.known)
            writer.translate()
            for position, node in enumerate(results):
                writer.result(node, f"result{position}")
        return writer.source()
