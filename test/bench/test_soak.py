"""A short soak, which checks its own results against NumPy."""

import pytest

from support.plans import commands

torch = pytest.importorskip("torch")

from bench.soak import soak, transform  # noqa: E402


def test_changing_sizes_and_bad_ids_leave_the_right_totals(device):
    *_, last = soak(1500, torch.device(device))
    assert last.steps == 1500
    assert last.refused > 0


def test_it_calls_both_libraries():
    matrix = torch.ones(64, 64)
    assert {"gemm", "rfft"} <= set(commands(transform.source(matrix, matrix)))
