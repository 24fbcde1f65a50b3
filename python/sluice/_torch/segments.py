"""Cuts a graph into the stretches that Sluice can run, and writes each as a program.

A view or a computed size belongs to no stretch: it is made again wherever it is used. So only
whole tensors pass between Sluice and PyTorch, and sharing memory means the same on both sides.
"""

import functools
import operator
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch.fx import GraphModule, Node

from sluice._torch import scalars
from sluice._torch.layouts import memory_order
from sluice._torch.nodes import (
    UNKNOWN,
    is_tensor,
    is_view,
    location_of,
    name_of,
    root_of,
    written_roots,
)
from sluice._torch.ops.assertions import ASSERTIONS
from sluice._torch.translator import RefusedError, lacks
from sluice._tracing.trace import Location

aten = torch.ops.aten

# Python shows a warning once for each line, however often a function is compiled.
_warned: dict[Any, Any] = {}


class Lack(NamedTuple):
    op: str
    location: Location

    @staticmethod
    def of(node: Node, detail: str) -> "Lack":
        name = f"{name_of(node)} {detail}" if detail else str(node.target).removesuffix(".default")
        return Lack(name, location_of(node) or UNKNOWN)

    def warn(self) -> None:
        message, (file, line, _) = f"Sluice lacks {self.op}, so PyTorch runs it", self.location
        warnings.warn_explicit(message, UserWarning, file, line, registry=_warned)


@dataclass(eq=False)
class Segment:
    nodes: list[Node] = field(default_factory=list)
    inputs: list[Node] = field(default_factory=list)
    outputs: list[Node] = field(default_factory=list)
    source: str = ""

    @functools.cached_property
    def written(self) -> set[Node]:
        return written_roots(self.nodes)

    def order_of(self, argument: Node) -> list[int] | None:
        """A transposed tensor that is only read goes in as it lies, which spares a copy."""
        return None if argument in self.written else memory_order(argument)


class Partition:
    """`lacking` has the nodes that are left to PyTorch, with what Sluice lacks for each."""

    def __init__(self, module: GraphModule, lacking: Mapping[Node, list[Lack]]) -> None:
        self.nodes: list[Node] = [*module.graph.nodes]
        self.lacking = lacking
        self.owners: dict[Node, Segment] = {}
        self.segments = self._cut()
        self._own_lone_views()
        for node in self._foreign_sources():
            self._export(node)
        for segment in self.segments:
            self._gather_inputs(segment)

    def is_derived(self, node: Node) -> bool:
        if node in self.lacking or node in self.owners:
            return False
        if node.op == "get_attr":
            return True
        if node.target is operator.getitem:
            return False
        is_size = node.target in (aten.sym_size.int, aten.sym_numel.default)
        return is_size or node.target in scalars.FUNCTIONS or is_view(node)

    def _cut(self) -> list[Segment]:
        segments = [Segment()]
        for node in self.nodes:
            if node.op != "call_function" or self.is_derived(node):
                continue
            if node in self.lacking:
                segments.append(Segment())
            elif node.target is not operator.getitem:
                self.owners[node] = segments[-1]
            elif owner := self.owners.get(node.args[0]):
                self.owners[node] = owner
        # Assertions alone are not worth a program.
        busy = {one for node, one in self.owners.items() if name_of(node) not in ASSERTIONS}
        self.owners = {node: one for node, one in self.owners.items() if one in busy}
        return [segment for segment in segments if segment in busy]

    def _sources(self, nodes: Iterable[Node]) -> dict[Node, None]:
        """What these nodes use, through all that is derived, and including that."""
        found: dict[Node, None] = {}
        pending = [given for node in nodes for given in node.all_input_nodes]
        while pending:
            if (node := pending.pop()) not in found:
                found[node] = None
                pending += node.all_input_nodes if self.is_derived(node) else []
        return found

    def _members(self, segment: Segment | None) -> list[Node]:
        return [n for n in self.nodes if self.owners.get(n) is segment and not self.is_derived(n)]

    def _foreign_sources(self) -> list[Node]:
        used = self._sources(self._members(None))
        return [node for node in self.nodes if node in used]

    def _own_lone_views(self) -> None:
        """If one view is all that leaves a segment of a tensor, only its elements are computed."""
        leaving: dict[Node, set[Node]] = {}
        for node in self.nodes:
            is_size = self.is_derived(node) and not is_view(node)
            for given in filter(is_tensor, node.all_input_nodes):
                owner = self.owners.get(root_of(given))
                if not (self.is_derived(node) or self.owners.get(node) is owner or is_size):
                    # A view that only PyTorch has may reach past its operand.
                    seen = [given, root_of(given)] if is_view(node) else [given]
                    leaving.setdefault(root_of(given), set()).update(seen)
        for root, (view, *others) in leaving.items():
            owner = self.owners.get(root)
            if owner and not others and self.is_derived(view):
                sources = [node for node in self._sources([view]) if not self.is_derived(node)]
                if all(n.op == "placeholder" or self.owners.get(n) is owner for n in sources):
                    self.owners[view] = owner

    def _export(self, node: Node) -> None:
        if (owner := self.owners.get(node)) and node not in owner.outputs:
            owner.outputs.append(node)

    def _gather_inputs(self, segment: Segment) -> None:
        members = self._members(segment)
        needed = self._sources(members) | dict.fromkeys(members)
        for node in filter(needed.__contains__, self.nodes):
            if self.is_derived(node) or self.owners.get(node) is segment:
                segment.nodes.append(node)
            else:
                segment.inputs.append(node)
                self._export(node)


def partition(module: GraphModule, write: Any) -> Partition:
    """`write(segment)` gives its source. Some forms of an op prove to be lacking only then."""
    lacking = {
        node: [Lack.of(*lack) for lack in found]
        for node in module.graph.nodes
        if (found := lacks(node))
    }
    while True:
        cut, known = Partition(module, lacking), len(lacking)
        for segment in cut.segments:
            try:
                segment.source = write(segment)
            except RefusedError as refusal:
                lacking[refusal.node] = [Lack.of(refusal.culprit, refusal.detail)]
        if len(lacking) == known:
            return cut
