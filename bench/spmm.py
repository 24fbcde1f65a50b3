"""Times a sparse matrix times a dense one beside cuSPARSE: `python -m bench.spmm`.

cuSPARSE runs through PyTorch, through CuPy and with each of its algorithms, on 32-bit and on 64-bit
indices. For each width of index, the table gives the fastest of those. Sluice checks its indices.
Its arguments are bound ahead, as cuSPARSE's descriptors are made ahead.
"""

import functools
from collections.abc import Iterator

import cupy
import cupyx.scipy.sparse
import torch
from torch import Tensor

import sluice
from bench import cusparse, markdown
from bench.paths import EXAMPLES
from bench.timing import Call, median_microseconds, time_once

ROWS = 1 << 20
ENTRIES = 16 * ROWS
WIDTHS = (1, 4, 16, 64, 128, 256)
INDEX_TYPES = {32: torch.int32, 64: torch.int64}
# The peers that a first run finds fastest are timed in full.
FINALISTS = 2


def _matrix_at(rows: Tensor, columns: Tensor) -> Tensor:
    positions = (rows * ROWS + columns).unique()
    offsets = torch.searchsorted(positions, ROWS * torch.arange(ROWS + 1, device="cuda"))
    values = torch.randn(len(positions), device="cuda")
    return torch.sparse_csr_tensor(offsets, positions % ROWS, values, (ROWS, ROWS))


def regular() -> Tensor:
    """Rows of one length, with columns from anywhere."""
    rows = torch.arange(ENTRIES, device="cuda") % ROWS
    return _matrix_at(rows, torch.randint_like(rows, ROWS))


def power_law() -> Tensor:
    """A few rows and columns hold much of the matrix, as in a social graph."""

    def draw() -> Tensor:
        ranks = (ROWS * torch.rand(ENTRIES, device="cuda", dtype=torch.float64) ** 4).long()
        return torch.randperm(ROWS, device="cuda")[ranks]

    return _matrix_at(draw(), draw())


def _with_indices(a: Tensor, bits: int) -> Tensor:
    offsets, columns = (x.to(INDEX_TYPES[bits]) for x in (a.crow_indices(), a.col_indices()))
    return torch.sparse_csr_tensor(offsets, columns, a.values(), a.shape)


def _compile(bits: int) -> sluice.Program:
    argument = "%a: !graph.csr<?x?xf32>"
    source = (EXAMPLES / "spmm.mlir").read_text()
    return sluice.compile(source.replace(argument, f"{argument} {{graph.index_type = i{bits}}}"))


def _peers(a: Tensor, b: Tensor) -> Iterator[tuple[str, Call]]:
    yield "PyTorch", functools.partial(torch.matmul, a, b.squeeze(1))
    yield from cusparse.algorithms(a, b)
    if a.col_indices().dtype == torch.int32:
        arrays = tuple(map(cupy.from_dlpack, (a.values(), a.col_indices(), a.crow_indices())))
        matrix = cupyx.scipy.sparse.csr_matrix(arrays, shape=tuple(a.shape))
        matrix.has_canonical_format = True
        yield "CuPy", functools.partial(matrix.dot, cupy.from_dlpack(b.squeeze(1)))


def _check(name: str, call: Call, expected: Tensor, slack: Tensor) -> None:
    product = torch.from_dlpack(call()).reshape(expected.shape)
    if not ((product - expected).abs() <= slack).all():
        raise AssertionError(f"{name} gives a wrong product")


def _compare(
    program: sluice.Program, a: Tensor, b: Tensor, expected: Tensor, slack: Tensor
) -> list[str]:
    ours = functools.partial(program.bind(a, b), stream=torch.cuda.current_stream().cuda_stream)
    _check("Sluice", ours, expected, slack)
    if not torch.equal(torch.from_dlpack(ours()), torch.from_dlpack(ours())):
        raise AssertionError("Sluice's sums differ from run to run")

    peers = dict(_peers(a, b))
    for name, call in peers.items():
        _check(name, call, expected, slack)
    finalists = sorted(peers, key=lambda name: time_once(peers[name])[1])[:FINALISTS]
    theirs = min(median_microseconds([peers[name]], steps=20) for name in finalists)
    own = median_microseconds([ours], steps=20)
    return [f"{own:,.0f}", f"{theirs:,.0f}", f"{theirs / own:.2f}x"]


def main() -> None:
    torch.manual_seed(0)
    programs = {bits: _compile(bits) for bits in INDEX_TYPES}
    rows = []
    for name, a in (("regular", regular()), ("power law", power_law())):
        for width in WIDTHS:
            b = torch.randn(ROWS, width, device="cuda")
            expected, slack = a.double() @ b.double(), 1e-5 * (a.abs() @ b.abs())
            rows.append([f"{name}, {len(a.values()) / 1e6:.1f} M", str(width)])
            for bits, program in programs.items():
                rows[-1] += _compare(program, _with_indices(a, bits), b, expected, slack)
    headings = ["Microseconds", "Width"]
    for bits in programs:
        headings += [f"{bits} bits: Sluice", "cuSPARSE", "Speed-up"]
    print(markdown.table(headings, rows))


if __name__ == "__main__":
    main()
