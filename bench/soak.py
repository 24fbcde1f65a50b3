"""A long run with changing sizes and a bad id now and then: `python -m bench.soak`.

It fails if a result is wrong, or if the process or the GPU holds more memory at the end than after
the first fifth. The GPU must have no other user.
"""

import argparse
import resource
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import numpy.typing as npt
import torch

import sluice
from bench.markdown import table

ROWS = 100_000
POOL = 2_000_000
LONGEST = 20_000
REPORTS = 10
CHECK_EVERY = 1000
# Far more batch sizes than a device keeps plans for. Making a plan takes as long as many steps.
SIGNALS = 2000
SAMPLES = 64
TRANSFORM_EVERY = 100
# The heap and the driver take memory in blocks of about this size.
SLACK_BYTES = 2 << 20

Floats: TypeAlias = npt.NDArray[np.float32]


@sluice.jit
def count(totals: npt.NDArray[np.int64], ids: npt.NDArray[np.int64]) -> npt.NDArray[np.int64]:
    rows, times = np.unique(ids, return_counts=True)
    totals[rows] += times
    return rows


@sluice.jit
def transform(signals: Floats, mixer: Floats) -> npt.NDArray[np.complexfloating]:
    """On a GPU, each batch size takes a plan of cuBLASLt's and one of cuFFT's."""
    return np.fft.rfft(signals @ mixer)


@dataclass(frozen=True)
class Report:
    steps: int
    refused: int
    host_bytes: int
    device_bytes: int

    def cells(self) -> list[str]:
        megabytes = (f"{size / 1e6:.1f}" for size in (self.host_bytes, self.device_bytes))
        return [f"{self.steps:,}", f"{self.refused:,}", *megabytes]


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def device_bytes(device: torch.device) -> int:
    free, total = torch.cuda.mem_get_info(device) if device.type == "cuda" else (0, 0)
    return int(total - free)


def transforms(device: torch.device) -> Iterator[None]:
    """Transforms a batch of another size at each turn, and checks it."""
    rng = np.random.default_rng(1)
    factors = [rng.standard_normal((rows, SAMPLES), np.float32) for rows in (SIGNALS, SAMPLES)]
    expected = np.fft.rfft(factors[0].astype(np.float64) @ factors[1])
    signals, mixer = (torch.from_numpy(factor).to(device) for factor in factors)
    while True:
        batch = rng.integers(2, SIGNALS)
        error = transform(signals[:batch], mixer).numpy() - expected[:batch]
        np.testing.assert_array_less(abs(error).max(), 1e-3)
        yield


def soak(steps: int, device: torch.device) -> Iterator[Report]:
    """Each step counts the ids in a window of one pool, whose middle id is out of range."""
    rng = np.random.default_rng(0)
    pool = rng.integers(ROWS, size=POOL)
    bad = POOL // 2
    pool[bad] = ROWS
    lengths = rng.integers(2, LONGEST, size=steps)
    starts = rng.integers(POOL - LONGEST, size=steps)
    is_bad = (starts <= bad) & (bad < starts + lengths)

    ids = torch.from_numpy(pool).to(device)
    totals = torch.zeros(ROWS, dtype=torch.int64, device=device)
    refused, turns = 0, transforms(device)
    for step in range(steps):
        window = slice(starts[step], starts[step] + lengths[step])
        try:
            rows = count(totals, ids[window])
        except sluice.CheckError:
            refused += 1
        else:
            if step % CHECK_EVERY == 0:
                np.testing.assert_array_equal(rows.numpy(), np.unique(pool[window]))
        if step % TRANSFORM_EVERY == 0:
            next(turns)
        if (step + 1) % max(steps // REPORTS, 1) == 0:
            yield Report(step + 1, refused, resident_bytes(), device_bytes(device))

    np.testing.assert_equal(refused, is_bad.sum())
    edges = np.bincount(starts[~is_bad], minlength=POOL)
    edges -= np.bincount((starts + lengths)[~is_bad], minlength=POOL)
    expected = np.bincount(pool, weights=edges.cumsum())[:ROWS]
    np.testing.assert_array_equal(totals.cpu().numpy(), expected)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.soak", description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--device", type=torch.device, default="cuda")
    options = parser.parse_args()

    reports = list(soak(options.steps, options.device))
    rows = [report.cells() for report in reports]
    print(table(["Steps", "Refused", "Host MB", "GPU MB"], rows))
    early, last = reports[(len(reports) - 1) // 5], reports[-1]
    growth = max(last.host_bytes - early.host_bytes, last.device_bytes - early.device_bytes)
    if growth > SLACK_BYTES:
        sys.exit("The results are right, but memory has grown.")
    print("The results are right, and memory is flat.")


if __name__ == "__main__":
    main()
