"""The steps of bench/imported.py, on the GPU if there is one, and else on the CPU."""

import functools
from dataclasses import replace

import pytest

import sluice
from bench.cases import TABLE
from bench.cupti import Totals, driver_calls, totals
from support.plans import commands

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")

CASES = {
    case.workload: replace(case, rows=min(case.rows, 5000), batch=min(max(case.batch, 4), 256))
    for case in TABLE
    if case.scale == "small"
}
# Neither a sort of its own, nor a hash table, nor a copy of a state.
LIBRARY_KERNELS = {
    "embedding": {"group_ids", "pool_rows"},
    "pull": {"unique_indices"},
    "host_pull": {"unique_indices"},
    "filter": {"nonzero", "nonzero_compare"},
    "detect": {"top_k", "nms", "scan"},
    "logistic": {"pool_rows", "dot_transposed"},
    "peaks": {"rfft", "nonzero", "nonzero_compare"},
}


@functools.cache
def imported(workload):
    from bench.imported import STEPS
    from bench.inputs import input_sets

    sets = input_sets(CASES[workload], 2)
    return sluice.from_torch(STEPS[workload], sets[0], max_host_syncs=0), sets


@pytest.mark.parametrize("workload", CASES)
def test_a_step_matches_eager_pytorch(workload):
    from bench.agreement import CHECKS

    program, (_, inputs) = imported(workload)
    CHECKS[workload](lambda: tuple(map(torch.from_dlpack, program(*inputs))), inputs, 1)


@pytest.mark.parametrize("workload", CASES)
def test_a_step_needs_only_the_kernels_of_its_idioms(workload):
    program, _ = imported(workload)
    assert {*commands(program.source)} - {"launch"} <= LIBRARY_KERNELS[workload]


@pytest.mark.parametrize("workload", CASES)
def test_a_step_is_one_graph_launch(workload, gpu):
    program, sets = imported(workload)
    for inputs in 3 * sets:
        program(*inputs, stream=0)[0].wait()
    with driver_calls() as calls:
        program(*sets[0], stream=0)
    # A call may ask once, without waiting, whether an earlier one's arguments can go.
    assert calls.pop("cuEventQuery", 0) <= 1
    assert totals(calls) == Totals(graph_launches=1), calls
    program.wait()
