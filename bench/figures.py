"""What a run records, as it stands in the JSON file."""

from typing import TypeAlias, TypedDict

# Who runs a step, and the heading of their column.
PEERS = {
    "eager": "Eager",
    "compiled": "torch.compile",
    "padded": "Padded graph",
    "jax": "Padded JAX",
    "batched_nms": "batched_nms",
}
VARIANTS = {
    "sluice": "Sluice",
    "on_stream": "On a stream",
    "bound": "Bound",
    "no_graphs": "No graphs",
    "sync_eager": "Eager sync",
}
# Ways to run the PyTorch code itself in Sluice.
IMPORTS = {"from_torch": "from_torch", "backend": "torch.compile"}


class Kernel(TypedDict):
    name: str
    # From the start of the step's first kernel.
    start_us: float
    us: float
    # Not a copy or a fill.
    is_kernel: bool


class Finding(TypedDict, total=False):
    """What one task found out about one case."""

    # Why it could not finish, or how the results differ from the reference.
    failure: str
    mismatch: str
    us: float
    # The most memory that a step holds beyond its arguments.
    peak_bytes: int
    pool_bytes: int
    unused_result_bytes: int
    # What must move, on average over the input sets.
    device_bytes: int
    host_bytes: int
    kernels: list[Kernel]


def problem_of(finding: Finding) -> str:
    """Empty if there is none."""
    return finding.get("failure") or finding.get("mismatch", "")


def mismatch_of(error: AssertionError) -> str:
    return " ".join(str(error).split())[:300] or "an assertion failed"


# By task: a key of PEERS, VARIANTS or IMPORTS, "traffic", "memory", "kernels" or
# "imported_kernels".
Findings: TypeAlias = dict[str, Finding]


class Machine(TypedDict):
    gpu: str
    cpu: str
    versions: dict[str, str]
    copy_bytes_per_second: float
    upload_bytes_per_second: float


class Figures(TypedDict, total=False):
    machine: Machine
    # By the name of the case.
    table: dict[str, Findings]
    sweep: dict[str, Findings]
