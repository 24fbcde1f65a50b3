"""PyTorch's ways to run a workload."""

import functools
from collections.abc import Callable

import torch

from bench import padded_torch, workloads
from bench.cases import Case
from bench.figures import Finding
from bench.inputs import Tensors
from bench.runner import Runner, without_padding
from bench.timing import Call


def _peak_bytes(call: Call) -> int:
    """Counts what the step asks for, and not how the allocator rounds it."""
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_stats()["requested_bytes.all.current"]
    call()
    return int(torch.cuda.memory_stats()["requested_bytes.all.peak"] - before)


def _direct(step: Callable[..., Tensors], sets: list[Tensors]) -> Runner:
    calls: list[Call] = [functools.partial(step, *inputs) for inputs in sets]
    return Runner(
        calls,
        lambda index: step(*sets[index]),
        lambda: Finding(peak_bytes=max(map(_peak_bytes, calls))),
    )


def eager(case: Case, sets: list[Tensors]) -> Runner:
    return _direct(workloads.STEPS[case.step], sets)


def batched_nms(_case: Case, sets: list[Tensors]) -> Runner:
    return _direct(workloads.detect_batched, sets)


def compiled(case: Case, sets: list[Tensors]) -> Runner:
    """Shapes turn dynamic once they have changed, so every set takes part in compiling."""
    step = torch.compile(workloads.STEPS[case.step])
    for inputs in sets:
        step(*inputs)
    return _direct(step, sets)


def padded(case: Case, sets: list[Tensors]) -> Runner:
    """Each set has a capture of its own, so no input is copied."""
    step = torch.compile(padded_torch.STEPS[case.workload], dynamic=False)
    step(*sets[0])
    torch.cuda.empty_cache()
    reserved = torch.cuda.memory_reserved()
    pool = torch.cuda.graph_pool_handle()
    graphs = [torch.cuda.CUDAGraph() for _ in sets]
    results: list[Tensors] = []

    def capture(index: int) -> None:
        with torch.cuda.graph(graphs[index], pool):
            results.append(step(*sets[index]))

    memory = Finding(peak_bytes=_peak_bytes(lambda: capture(0)))
    memory["pool_bytes"] = torch.cuda.memory_reserved() - reserved
    for index in range(1, len(sets)):
        capture(index)

    def run(index: int) -> Tensors:
        graphs[index].replay()
        return without_padding(results[index])

    return Runner([graph.replay for graph in graphs], run, lambda: memory)
