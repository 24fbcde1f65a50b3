"""The sizes and inputs that are measured: the rows of the table, and the sweep around them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

Ids = Literal["skewed", "uniform", "half one id", "all one id"]

# The boxes of an image that `detect` decodes.
CANDIDATES = 6000


@dataclass(frozen=True)
class Case:
    workload: str
    scale: str
    # Bags, ids, rows, images or signals.
    batch: int
    # Floats in a row.
    width: int = 1
    # Ids in a bag, entries in a sparse row, anchors in an image, or samples in a signal.
    length: int = 1
    # Of the table that the ids point into.
    rows: int = 0
    # The share of rows that pass the first filter.
    kept: float = 0
    ids: Ids = "skewed"
    table_type: str = "float32"
    batch_changes: bool = False
    # How it differs from its row of the table.
    variation: str = ""

    @property
    def step(self) -> str:
        """Training a 16-bit table is another step, with a master copy."""
        is_mixed = self.workload == "embedding" and self.table_type != "float32"
        return "mixed_embedding" if is_mixed else self.workload

    @property
    def row(self) -> str:
        return f"{self.workload} {self.scale}"

    @property
    def name(self) -> str:
        return f"{self.row}, {self.variation}" if self.variation else self.row


TABLE = (
    Case("embedding", "small", 512, width=64, length=26, rows=1_000_000),
    Case("embedding", "large", 32_768, width=64, length=26, rows=10_000_000),
    Case("pull", "small", 8192, width=64, rows=1_000_000),
    Case("pull", "large", 1 << 21, width=64, rows=10_000_000),
    Case("host_pull", "small", 8192, width=64, rows=1_000_000),
    Case("host_pull", "large", 1 << 19, width=64, rows=4_000_000),
    Case("filter", "small", 16_384, width=64, kept=0.3),
    Case("filter", "large", 1 << 22, width=64, kept=0.5),
    Case("filter", "rare", 1 << 22, width=64, kept=0.01),
    Case("detect", "small", 1, length=17_100),
    Case("detect", "large", 16, length=120_000),
    Case("logistic", "small", 512, length=39, rows=1_000_000),
    Case("logistic", "large", 65_536, length=39, rows=30_000_000),
    Case("peaks", "small", 16, length=4096),
    Case("peaks", "large", 4096, length=16_384),
)
WORKLOADS = tuple(dict.fromkeys(case.workload for case in TABLE))

TENFOLD = "ten times"
# Twice as many as a context keeps graphs for, so that every call has to patch one.
BATCH_SIZES = 32


def batch_sizes(case: Case) -> list[int]:
    """Distinct sizes, in no order, that reach from about half the batch up to all of it."""
    stride = max(1, case.batch // (2 * BATCH_SIZES) - 1)
    return [case.batch - stride * (13 * turn % BATCH_SIZES) for turn in range(BATCH_SIZES)]


def _odd(size: int) -> int:
    return size if size <= 1 else size + 1 + size % 2


def _variations(case: Case) -> Iterator[Case]:
    if case.rows:
        for ids in ("uniform", "half one id", "all one id"):
            yield replace(case, variation=ids, ids=ids)
    odd = replace(case, batch=_odd(case.batch), length=_odd(case.length), rows=_odd(case.rows))
    yield replace(odd, variation="odd sizes", width=_odd(case.width))
    if case.width > 1:
        for width in (1, 17, 128):
            yield replace(case, variation=f"width {width}", width=width)
        # An eighth of the rows takes about the memory of width 128.
        batch = case.batch if case.scale == "small" else case.batch // 8
        yield replace(case, variation="width 1,000", width=1000, batch=batch, rows=case.rows // 8)
    if case.workload in ("embedding", "pull", "host_pull"):
        yield replace(case, variation="bf16", table_type="bfloat16")
    batch = max(case.batch, BATCH_SIZES)
    yield replace(case, variation="changing batch", batch=batch, batch_changes=True)
    if case.scale == "small":
        yield case
        yield replace(case, variation=TENFOLD, batch=10 * case.batch, rows=10 * case.rows)


SWEEP = tuple(varied for case in TABLE if case.scale != "rare" for varied in _variations(case))
