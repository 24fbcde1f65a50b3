"""Times examples/overlap.mlir with the default streams and with one: `python -m bench.overlap`."""

import functools

import torch

import sluice
from bench.paths import EXAMPLES
from bench.timing import median_microseconds


def main() -> None:
    batch = torch.randn(16_384, 128).pin_memory()
    table = torch.randn(4_000_000, 64, device="cuda")
    ids = torch.randint(len(table), (100_000,), device="cuda")
    for streams in (4, 1):
        program = sluice.compile(EXAMPLES / "overlap.mlir", streams=streams)
        time = median_microseconds([functools.partial(program, batch, ids, table)])
        print(f"streams={streams}: {time:.1f} us")


if __name__ == "__main__":
    main()
