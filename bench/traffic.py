"""The bytes that any implementation of a step must move: what it needs, read or written once."""

from collections.abc import Sequence

from bench.cases import CANDIDATES, Case
from bench.figures import Finding, Machine

FLOAT = 4
ID = 8


def must_move(case: Case, counts: Sequence[int]) -> tuple[int, int]:
    """Bytes of device memory, and bytes that cross from the host, for a step's live counts."""
    row = case.width * FLOAT
    entries = case.batch * case.length
    match case.workload, counts:
        case "embedding", [distinct]:
            # The table and both moments are read and written.
            return entries * ID + case.batch * FLOAT + row + 6 * distinct * row, 0
        case "pull", [distinct]:
            return case.batch * ID + distinct * (ID + 2 * row), 0
        case "host_pull", [distinct]:
            return case.batch * ID + distinct * (ID + row), distinct * row
        case "filter", [passed, confident]:
            return case.batch * FLOAT + passed * row + confident * (ID + row), 0
        case "detect", [proposals]:
            candidates = case.batch * min(case.length, CANDIDATES)
            return (entries + 8 * candidates + 4 * proposals) * FLOAT + case.batch * ID, 0
        case "logistic", [distinct]:
            # A weight is read and written, and its id and gradient are returned.
            return (entries + case.batch) * (ID + FLOAT) + distinct * (ID + 3 * FLOAT), 0
        case "peaks", [peaks]:
            return (entries + case.length) * FLOAT + peaks * (2 * ID + FLOAT), 0
    raise ValueError(f"{case.workload} does not have {len(counts)} live counts")


def floor_microseconds(traffic: Finding, machine: Machine) -> float:
    """The two kinds of traffic can overlap, so the slower one is the floor."""
    return 1e6 * max(
        traffic["device_bytes"] / machine["copy_bytes_per_second"],
        traffic["host_bytes"] / machine["upload_bytes_per_second"],
    )
