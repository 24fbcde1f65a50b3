"""Writes nodes as a whole program, with its arguments and results."""

import contextlib
from collections.abc import Iterator, Sequence

import torch
from torch.fx import Node
from torch.utils import _pytree as pytree

from sluice._native.builder import Value
from sluice._torch.layouts import inverse
from sluice._torch.nodes import UNKNOWN, dtype_name, fake, location_of, static_size, written_roots
from sluice._torch.rules import value
from sluice._torch.translator import Translator, constant
from sluice._tracing.cells import Cell
from sluice._tracing.host import HOST
from sluice._tracing.operands import DYNAMIC, strong
from sluice._tracing.staging import unique_name
from sluice._tracing.trace import Trace, active, graph

_NUMBERS = {
    "bool": (bool, torch.SymBool),
    "int64": (int, torch.SymInt),
    "float64": (float, torch.SymFloat),
}


def gpu_of(nodes: Sequence[Node]) -> torch.device | None:
    tensors = [x for x in pytree.tree_leaves([*map(fake, nodes)]) if isinstance(x, torch.Tensor)]
    return next((x.device for x in tensors if x.is_cuda), None)


def host_arguments(inputs: Sequence[Node], nodes: Sequence[Node]) -> list[Node]:
    """The CPU tensors of a GPU program. One element that is only read travels with the launch."""
    if not gpu_of([*inputs, *nodes]):
        return []
    written = written_roots(nodes)
    on_cpu = [node for node in inputs if getattr(fake(node), "is_cpu", False)]
    return [node for node in on_cpu if fake(node).ndim or node in written]


class Writer:
    def __init__(self, name: str, inputs: Sequence[Node], nodes: Sequence[Node]) -> None:
        self.nodes = nodes
        self.is_on_gpu = gpu_of([*inputs, *nodes]) is not None
        self.on_host = host_arguments(inputs, nodes)
        self.location = next(filter(None, map(location_of, nodes)), UNKNOWN)
        self.trace = Trace(name, self.location, follows_stack=False)
        self.translator = Translator({})
        self.names: set[str] = set()

    @contextlib.contextmanager
    def open(self) -> Iterator["Writer"]:
        token = active.set(self.trace)
        try:
            yield self
        finally:
            active.reset(token)

    def argument(self, node: Node, name: str, order: Sequence[int] | None = None) -> None:
        """With `order`, the caller passes the tensor so permuted."""
        example, name = fake(node), unique_name(name, self.names)
        if not isinstance(example, torch.Tensor):
            dtype = next(name for name, kinds in _NUMBERS.items() if isinstance(example, kinds))
            self.translator.known[node] = graph().argument(name, "dense", dtype, [], True, 0)
            return
        shape = [DYNAMIC if size is None else size for size in map(static_size, example.shape)]
        shape = [shape[axis] for axis in order] if order else shape
        place = HOST if node in self.on_host else 0
        storage = "csr" if example.is_sparse_csr else "dense"
        declared = graph().argument(name, storage, dtype_name(example.dtype), shape, False, place)
        declared = graph().transpose(declared, inverse(order)) if order else declared
        cell = self.translator.known[node] = Cell(declared, is_array=True)
        cell.argument = len(self.names) - 1

    def constant(self, node: Node, tensor: torch.Tensor) -> None:
        self.translator.known[node] = Cell(constant(tensor), is_array=True)

    def translate(self) -> None:
        self.translator.run(self.nodes)
        self.trace.at(self.location)

    def result(self, node: Node, name: str, order: Sequence[int] | None = None) -> None:
        """`order` lists the axes from the outermost in memory."""
        held = self.translator.known[node]
        result: Value = strong(held.read() if isinstance(held, Cell) else value(held))
        place = HOST if self.is_on_gpu and getattr(fake(node), "is_cpu", False) else 0
        result = graph().transpose(result, order) if order else result
        graph().result(unique_name(name, self.names), result, place)

    def source(self) -> str:
        return self.trace.graph.source()
