"""A segment as a function of PyTorch's tensors."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.fx import Node

from sluice._errors import ArgumentError
from sluice._native import Array, to_torch
from sluice._program import Program
from sluice._torch.layouts import inverse, memory_order
from sluice._torch.nodes import is_tensor, written_by
from sluice._torch.segments import Lack, Segment
from sluice._torch.writer import gpu_of, host_arguments

_Call = Callable[..., Sequence[Any]]


def _converter(node: Node) -> Callable[[Array, int], Any]:
    if not is_tensor(node):
        return lambda array, stream: array.item()
    if not (order := memory_order(node)):
        return to_torch
    back = inverse(order)

    def permuted(array: Array, stream: int) -> torch.Tensor:
        # Autograd must not take it for a view.
        return to_torch(array, stream).permute(back).detach()

    return permuted


def call_of(segment: Segment, program: Program) -> _Call:
    """It runs on PyTorch's current stream, and waits only for sizes that depend on the data."""
    converters = [*map(_converter, segment.outputs)]
    written = [at for at, node in enumerate(segment.inputs) if node in segment.written]
    gpu = gpu_of([*segment.inputs, *segment.nodes])
    current_stream = gpu and functools.partial(torch._C._cuda_getCurrentRawStream, gpu.index)
    orders = [*map(segment.order_of, segment.inputs)]
    lay = any(orders) and functools.partial(_permuted, orders)
    # Like one of PyTorch's own ops, it lets the caller free the inputs at once.
    run = program._call_without_keeping
    count, increment_version = len(converters), torch._C._increment_version

    def call(*inputs: Any) -> Sequence[Any]:
        stream = current_stream() if current_stream else None
        try:
            results = run(stream, *(lay(inputs) if lay else inputs))
        except ArgumentError:
            if forward_ad._current_level >= 0:
                return _run_in_pytorch(segment, inputs, segment.nodes[0], "with forward gradients")
            if not _overlap(inputs, written):
                raise
            update = next(filter(written_by, segment.nodes))
            return _run_in_pytorch(segment, inputs, update, "on an argument that overlaps another")
        if written:
            increment_version([inputs[at] for at in written])
        stream = stream or 0
        if count == 1:
            return [converters[0](results, stream)]
        return [convert(x, stream) for convert, x in zip(converters, results or (), strict=False)]

    if on_host := host_arguments(segment.inputs, segment.nodes):
        call = _with_pinned(call, program, [*map(segment.inputs.index, on_host)], written)
    if gpu and not gpu_of(segment.inputs):
        call = _on_device(call, gpu)
    return call


def _permuted(orders: Sequence[list[int] | None], inputs: Sequence[Any]) -> list[Any]:
    return [x.permute(order) if order else x for x, order in zip(inputs, orders, strict=True)]


def _overlap(inputs: Sequence[Any], written: Sequence[int]) -> bool:
    storages = [isinstance(x, torch.Tensor) and x.untyped_storage().data_ptr() for x in inputs]
    return any(storages.count(storages[at]) > 1 for at in written)


def _run_in_pytorch(
    segment: Segment, inputs: Sequence[Any], culprit: Node, detail: str
) -> list[Any]:
    """For what only a call can tell, since Dynamo does not keep its graphs apart by it."""
    Lack.of(culprit, detail).warn()
    interpreter = torch.fx.Interpreter(culprit.graph.owning_module)
    interpreter.env = dict(zip(segment.inputs, inputs, strict=True))
    for node in segment.nodes:
        interpreter.env[node] = interpreter.run_node(node)
    return [interpreter.env[node] for node in segment.outputs]


def _with_pinned(call: _Call, program: Program, on_host: list[int], written: list[int]) -> _Call:
    def pinned(*inputs: Any) -> Sequence[Any]:
        staged = [*inputs]
        for at in on_host:
            staged[at] = inputs[at] if inputs[at].is_pinned() else inputs[at].pin_memory()
        results = call(*staged)
        # The caller may touch host memory at once.
        program.wait()
        for at in written:
            if staged[at] is not inputs[at]:
                inputs[at].copy_(staged[at])
        return results

    return pinned


def _on_device(call: _Call, gpu: torch.device) -> _Call:
    def placed(*inputs: Any) -> Sequence[Any]:
        with torch.cuda.device(gpu):
            return call(*inputs)

    return placed
