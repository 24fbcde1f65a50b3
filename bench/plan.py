"""Which tasks each case gets, and which of them share a process."""

from collections.abc import Collection

from bench.cases import SWEEP, TABLE, TENFOLD, Case
from bench.figures import IMPORTS, VARIANTS
from bench.workers import Measurer, Task


def create_measurer() -> Measurer:
    """Only a process that measures needs PyTorch."""
    from bench import measure

    return measure.Measurer()


def peers_of(case: Case) -> list[str]:
    """A table on the host and NMS have no padded form."""
    others = {"host_pull": [], "detect": ["batched_nms"]}.get(case.workload, ["padded", "jax"])
    return ["eager", "compiled", *others]


def _row_tasks(case: Case, parts: Collection[str], peers: Collection[str]) -> list[str]:
    """CUPTI slows the launches that follow it, so memory and kernels come last."""
    timed, watched = ["sluice"], ["kernels"]
    if "table" in parts:
        timed = [*(peer for peer in peers_of(case) if peer in peers), *VARIANTS]
        watched = ["traffic", "memory", "kernels"]
    if "imports" in parts:
        timed, watched = [*timed, *IMPORTS], [*watched, "imported_kernels"]
    return timed + watched


def row_jobs(
    workloads: Collection[str], parts: Collection[str], peers: Collection[str]
) -> list[list[Task]]:
    """A process for each row, so that torch.compile specializes on its sizes alone."""
    return [
        [(case, task) for task in _row_tasks(case, parts, peers)]
        for case in TABLE
        if case.workload in workloads and ("table" in parts or "imports" in parts)
    ]


def sweep_job(workloads: Collection[str]) -> list[Task]:
    cases = [case for case in SWEEP if case.workload in workloads]
    return [
        *((case, task) for case in cases for task in ("eager", "sluice")),
        *((case, "memory") for case in cases if case.variation in ("", TENFOLD)),
    ]
