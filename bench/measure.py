"""The tasks that a worker process carries out for a case."""

import functools
import gc
import statistics
from collections.abc import Callable

import torch

from bench import sluice_runners, torch_runners
from bench.agreement import CHECKS
from bench.cases import Case
from bench.figures import IMPORTS, PEERS, Finding, mismatch_of
from bench.inputs import INPUT_SETS, Tensors, input_sets
from bench.kernel_times import kernel_times
from bench.runner import Runner
from bench.timing import sample_microseconds, wait_for_gpu
from bench.traffic import must_move
from bench.workloads import STEPS

# The peers add up the gradient of a frequent id one float32 at a time, which is rough.
PEER_SLACK = 100
TIMED_STEPS = 400
# Whose kernels each of these tasks lists.
PROFILED = {"kernels": "sluice", "imported_kernels": "from_torch"}


def _padded_jax(case: Case, sets: list[Tensors]) -> Runner:
    from bench import jax_runner

    return jax_runner.padded(case, sets)


RUNNERS: dict[str, Callable[[Case, list[Tensors]], Runner]] = {
    "eager": torch_runners.eager,
    "compiled": torch_runners.compiled,
    "padded": torch_runners.padded,
    "jax": _padded_jax,
    "batched_nms": torch_runners.batched_nms,
    "sluice": sluice_runners.plain,
    "on_stream": sluice_runners.on_stream,
    "bound": sluice_runners.bound,
    "no_graphs": functools.partial(sluice_runners.plain, graphs=False),
    "sync_eager": functools.partial(sluice_runners.plain, sync="eager"),
    "from_torch": sluice_runners.from_torch,
    "backend": sluice_runners.backend,
}


def _check_and_time(name: str, case: Case, sets: list[Tensors]) -> Finding:
    runner = RUNNERS[name](case, sets)
    finding = Finding()
    slack = PEER_SLACK if name in PEERS else 1
    try:
        for index, inputs in enumerate(sets[:INPUT_SETS]):
            CHECKS[case.step](functools.partial(runner.run, index), inputs, slack)
    except AssertionError as error:
        finding["mismatch"] = mismatch_of(error)
    # Where sizes differ, a median would hide the few that are slow.
    average = statistics.fmean if case.batch_changes else statistics.median
    finding["us"] = average(sample_microseconds(runner.calls, steps=TIMED_STEPS))
    return finding | runner.memory()


def _live_counts(case: Case, inputs: Tensors) -> list[int]:
    if case.workload == "embedding":
        *_, ids, _labels = inputs
        return [len(ids.unique())]
    results = STEPS[case.workload](*inputs)
    if case.workload == "detect":
        return [sum(map(len, results))]
    if case.workload == "filter":
        _, score, cut = inputs
        return [int((score < cut).sum()), len(results[0])]
    return [len(results[0])]


def _traffic(case: Case, sets: list[Tensors]) -> Finding:
    moved = [must_move(case, _live_counts(case, inputs)) for inputs in sets]
    device, host = (sum(kind) // len(sets) for kind in zip(*moved, strict=True))
    return Finding(device_bytes=device, host_bytes=host)


class Measurer:
    """Keeps the inputs of the latest case, so that all contenders get the same tensors."""

    def __init__(self) -> None:
        self._sets: dict[Case, list[Tensors]] = {}

    def _inputs(self, case: Case) -> list[Tensors]:
        if case not in self._sets:
            self._sets.clear()
            torch.cuda.empty_cache()
            self._sets[case] = input_sets(case)
        return self._sets[case]

    def prepare(self, case: Case, task: str) -> None:
        """Does the slow compiles, whose results the libraries keep."""
        if task == "jax":
            from bench import jax_runner

            jax_runner.precompile(case, self._inputs(case)[0])
        elif task in ("compiled", "padded", *IMPORTS):
            RUNNERS[task](case, self._inputs(case)[: 1 if task == "padded" else None])
        self._sets.clear()
        torch.cuda.empty_cache()

    def measure(self, case: Case, task: str) -> Finding:
        sets = self._inputs(case)
        if task == "traffic":
            return _traffic(case, sets)
        if task == "memory":
            # An earlier program must not free its memory while this one is watched.
            gc.collect()
            return sluice_runners.memory(case, sets)
        if task in PROFILED:
            return Finding(kernels=kernel_times(RUNNERS[PROFILED[task]](case, sets).calls))
        return _check_and_time(task, case, sets)

    def verify(self) -> None:
        """Raises if a failure has left the GPU unusable for this process."""
        wait_for_gpu()
