"""How close generated kernels come to the bandwidth of a device copy, beside eager PyTorch.

Run as `python -m bench.bandwidth`. It needs a GPU and PyTorch. Every size is dynamic, so one
compiled program serves a whole row of the table.
"""

import argparse
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import torch
from torch import Tensor

import sluice
from bench.machine import copy_bytes_per_second
from bench.markdown import table
from bench.timing import Call, median_microseconds, time_once

INPUT_BYTES = 1 << 30
WIDTHS = (1, 17, 64, 128, 1000, 1001, 4096, 16384, 50257, 1 << 17, 1 << 24)
ELEMENTS = {"f32": torch.float32, "bf16": torch.bfloat16}
# One warm call of this length says enough, and so does a cold one of the next.
SLOW_SECONDS = 0.004
VERY_SLOW_SECONDS = 0.25


class Kernel(NamedTuple):
    """`body` makes %y of the matrix %x and the row %w. !m and !v are their types."""

    result: str
    body: str
    reference: Callable[[Tensor, Tensor], Tensor]


def _sum(axis: int) -> Kernel:
    body = f"""%n = tensor.dim %x, %c{1 - axis} : !m
    %zeros = tensor.empty(%n) : !v
    %y = linalg.reduce {{ arith.addf }} ins(%x : !m) outs(%zeros : !v) dimensions = [{axis}]"""
    return Kernel("!v", body, lambda x, _: x.sum(axis))


KERNELS = {
    "tanh": Kernel("!m", "%y = math.tanh %x : !m", lambda x, _: x.tanh()),
    "add a row": Kernel(
        "!m",
        """%rows = linalg.broadcast ins(%w : !v) outs(%x : !m) dimensions = [0]
        %y = arith.addf %x, %rows : !m""",
        lambda x, w: x + w,
    ),
    "row sums": _sum(1),
    "softmax": Kernel(
        "!m",
        "%y = linalg.softmax dimension(1) ins(%x : !m) outs(%x : !m) -> !m",
        lambda x, _: x.softmax(1),
    ),
    "layer norm": Kernel(
        "!m",
        "%y = graph.layer_norm %x weight(%w : !v) bias(%w : !v) : !m -> !m",
        lambda x, w: torch.nn.functional.layer_norm(x, w.shape, w, w),
    ),
    "column sums": _sum(0),
    "transpose": Kernel(
        "!m",
        """%rows = tensor.dim %x, %c0 : !m
        %columns = tensor.dim %x, %c1 : !m
        %room = tensor.empty(%columns, %rows) : !m
        %y = linalg.transpose ins(%x : !m) outs(%room : !m) permutation = [1, 0]""",
        lambda x, _: x.T.clone(memory_format=torch.contiguous_format),
    ),
}


def source_of(kernel: Kernel, element: str) -> str:
    return f"""!m = tensor<?x?x{element}>
    !v = tensor<?x{element}>
    func.func @f(%x: !m, %w: !v) -> {kernel.result} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      {kernel.body}
      return %y : {kernel.result}
    }}"""


def _seconds(call: Call) -> float:
    once = time_once(call)[1]
    return once if once > SLOW_SECONDS else 1e-6 * median_microseconds([call], steps=5)


def _assert_close(actual: Tensor, expected: Tensor) -> None:
    error = torch.linalg.vector_norm(actual - expected, dtype=torch.float32)
    size = torch.linalg.vector_norm(expected, dtype=torch.float32)
    if not error <= size * (1e-2 if actual.dtype == torch.bfloat16 else 1e-4):
        raise AssertionError(f"off by {error / size:.1e} for the shape {list(actual.shape)}")


def _measure(program: sluice.Program, kernel: Kernel, x: Tensor, copy_rate: float) -> str:
    """Counts each element of the input and of the result once."""
    w = torch.randn(x.shape[1], dtype=x.dtype, device=x.device)
    expected, theirs = time_once(lambda: kernel.reference(x, w))
    _assert_close(torch.from_dlpack(program(x, w)), expected)
    floor = (x.nbytes + expected.nbytes) / copy_rate
    del expected
    ours = _seconds(lambda: program(x, w, stream=0))
    if theirs < VERY_SLOW_SECONDS:
        theirs = _seconds(lambda: kernel.reference(x, w))
    return f"{100 * floor / ours:.0f} ({100 * floor / theirs:.0f})"


def report(names: Sequence[str], widths: Sequence[int]) -> str:
    cases = [(name, element) for name in names for element in ELEMENTS]
    sources = [source_of(KERNELS[name], element) for name, element in cases]
    with ThreadPoolExecutor() as pool:
        programs = list(pool.map(sluice.compile, sources))
    copy_rate = copy_bytes_per_second()
    rows = []
    for name, element in cases:
        dtype, program = ELEMENTS[element], programs.pop(0)
        numbers = torch.randn(INPUT_BYTES // dtype.itemsize, dtype=dtype, device="cuda")
        matrices = (numbers[: len(numbers) // width * width].view(-1, width) for width in widths)
        cells = [_measure(program, KERNELS[name], x, copy_rate) for x in matrices]
        rows.append([f"{name}, {element}", *cells])
    return (
        f"Percent of a device copy's {copy_rate / 1e12:.2f} TB/s, by the width of a "
        f"{INPUT_BYTES >> 20:,} MiB matrix. Eager PyTorch's is in parentheses.\n\n"
        + table(["Kernel", *(f"{width:,}" for width in widths)], rows)
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.bandwidth", description=__doc__)
    parser.add_argument("--kernels", nargs="+", choices=KERNELS, default=list(KERNELS))
    parser.add_argument("--widths", nargs="+", type=int, default=WIDTHS)
    options = parser.parse_args()
    print(report(options.kernels, options.widths))


if __name__ == "__main__":
    main()
