"""Sluice's ways to run a workload, on PyTorch's tensors."""

import functools
import math
import warnings
from collections.abc import Callable
from typing import Any

import torch

import sluice
from bench.cases import Case
from bench.cupti import device_allocations
from bench.figures import Finding
from bench.imported import STEPS
from bench.inputs import Tensors
from bench.paths import EXAMPLES
from bench.runner import Runner
from bench.timing import Call
from bench.traced import mixed_embedding


def _compile(case: Case, **options: Any) -> Any:
    if case.step == "mixed_embedding":
        return sluice.jit(mixed_embedding, **options)
    path = EXAMPLES / f"{case.workload}.mlir"
    if case.table_type == "bfloat16":
        return sluice.compile(path.read_text().replace("xf32>", "xbf16>"), **options)
    return sluice.compile(path, **options)


def _arguments(case: Case, inputs: Tensors) -> Tensors:
    if case.workload != "logistic":
        return inputs
    w, offsets, columns, values, labels = inputs
    shape = (len(labels), len(w))
    return (
        w,
        torch.sparse_csr_tensor(offsets, columns, values, shape, check_invariants=False),
        labels,
    )


def _listed(results: Any) -> tuple[sluice.Array, ...]:
    return results if isinstance(results, tuple) else (results,)


def _runner(calls: list[Callable[[], object]]) -> Runner:
    return Runner(calls, lambda index: tuple(map(torch.from_dlpack, _listed(calls[index]()))))


def plain(case: Case, sets: list[Tensors], **options: Any) -> Runner:
    """Passes all the arguments anew at each call."""
    program = _compile(case, **options)
    return _runner([functools.partial(program, *_arguments(case, inputs)) for inputs in sets])


def on_stream(case: Case, sets: list[Tensors]) -> Runner:
    """Returns without waiting, as the peers' calls do."""
    enqueue = functools.partial(_compile(case), stream=torch.cuda.current_stream().cuda_stream)
    return _runner([functools.partial(enqueue, *_arguments(case, inputs)) for inputs in sets])


def bound(case: Case, sets: list[Tensors]) -> Runner:
    program = _compile(case)
    return _runner([program.bind(*_arguments(case, inputs)) for inputs in sets])


def from_torch(case: Case, sets: list[Tensors]) -> Runner:
    program = sluice.from_torch(STEPS[case.workload], sets[0], max_host_syncs=0)
    return _runner([functools.partial(program, *inputs) for inputs in sets])


def backend(case: Case, sets: list[Tensors]) -> Runner:
    """An op that is left to PyTorch is a failure."""
    step = torch.compile(STEPS[case.workload], backend="sluice", fullgraph=True)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Sluice lacks")
        step(*sets[0])
    calls: list[Call] = [functools.partial(step, *inputs) for inputs in sets]
    return Runner(calls, lambda index: step(*sets[index]))


def _unused_bytes(result: sluice.Array) -> int:
    unused = math.prod(result.buffer.shape) - math.prod(result.shape)
    return int(unused * torch.from_dlpack(result).element_size())


def memory(case: Case, sets: list[Tensors]) -> Finding:
    """All that a new program allocates on the GPU while it runs every set twice."""
    with device_allocations() as allocations:
        calls = plain(case, sets).calls
        for call in 2 * calls:
            call()
    unused = min(sum(map(_unused_bytes, _listed(call()))) for call in calls)
    return Finding(peak_bytes=allocations.peak_bytes, unused_result_bytes=unused)
