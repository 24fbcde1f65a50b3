"""Which tasks each case gets, and which of them share a process."""

from collections.abc import Collection

from bench.cases import SWEEP, TABLE, TENFOLD, Case
from bench.figures import VARIANTS
from bench.workers import Measurer, Task


def create_measurer() -> Measurer:
    """Only a process that measures needs PyTorch."""
    from bench import measure

    return measure.Measurer()


def peers_of(case: Case) -> list[str]:
    """A table on the host and NMS have no padded form."""
    others = {"host_pull": [], "detect": ["batched_nms"]}.get(case.workload, ["padded", "jax"])
    return ["eager", "compiled", *others]


def table_jobs(workloads: Collection[str], peers: Collection[str]) -> list[list[Task]]:
    """A process for each row, so that torch.compile specializes on its sizes alone.

    CUPTI slows the launches that follow it, so memory and kernels come last.
    """
    return [
        [
            *((case, peer) for peer in peers_of(case) if peer in peers),
            *((case, task) for task in (*VARIANTS, "traffic", "memory", "kernels")),
        ]
        for case in TABLE
        if case.workload in workloads
    ]


def sweep_job(workloads: Collection[str]) -> list[Task]:
    cases = [case for case in SWEEP if case.workload in workloads]
    return [
        *((case, task) for case in cases for task in ("eager", "sluice")),
        *((case, "memory") for case in cases if case.variation in ("", TENFOLD)),
    ]
