"""What a step asks of the driver, as CUPTI sees it."""

from collections import Counter

import numpy as np
import pytest
import scipy.sparse

import sluice
from bench.cupti import Totals, device_allocations, driver_calls, totals
from bench.paths import EXAMPLES

WARM_UP_STEPS = 3
COUNTED_STEPS = 8
DEFAULT_STREAM = 0


def pull_inputs(rng, fraction):
    table = rng.standard_normal((50_000, 16), np.float32)
    return table, rng.integers(0, int(fraction * len(table)), 8192)


def filter_inputs(rng, fraction):
    x = rng.standard_normal((16384, 64), np.float32)
    return x, rng.random(len(x), np.float32), np.array(fraction, np.float32)


def logistic_inputs(rng, fraction):
    batch, per_row, features = 512, 39, 50_000
    columns = rng.integers(0, int(fraction * features), batch * per_row)
    values = rng.standard_normal(len(columns), np.float32)
    offsets = np.arange(batch + 1) * per_row
    x = scipy.sparse.csr_array((values, columns, offsets), shape=(batch, features))
    return np.zeros(features, np.float32), x, rng.integers(0, 2, batch).astype(np.float32)


def embedding_inputs(rng, fraction):
    table, m, v = rng.random((3, 50_000, 16), np.float32)
    ids = rng.integers(0, int(fraction * len(table)), (512, 26))
    return table, m, v, rng.random(16, np.float32), ids, rng.integers(0, 2, 512).astype(np.float32)


def detect_inputs(rng, fraction):
    centres = 400 + 60 * fraction * rng.random((2, 8000, 2), np.float32)
    anchors = np.concatenate([centres, np.full_like(centres, 40)], 2).astype(np.float32)
    return anchors, np.zeros_like(anchors), rng.random((2, 8000), np.float32)


def peaks_inputs(rng, fraction):
    return rng.standard_normal((64, 4096), np.float32), np.hanning(4096).astype(np.float32)


INPUTS = {
    "embedding": embedding_inputs,
    "pull": pull_inputs,
    "host_pull": pull_inputs,
    "filter": filter_inputs,
    "detect": detect_inputs,
    "logistic": logistic_inputs,
    "peaks": peaks_inputs,
}


@pytest.fixture(params=INPUTS)
def workload(request, gpu):
    return request.param


def compile_workload(workload, **options):
    return sluice.compile(EXAMPLES / f"{workload}.mlir", **options)


def uploaded(program, values):
    return [
        sluice.to_device(value, "pinned" if declared.on_host else "cuda")
        for declared, value in zip(program.arguments, values, strict=True)
    ]


def first_result(results):
    return results[0] if isinstance(results, tuple) else results


def steady_inputs(program, workload):
    """Warms up, then gives new addresses, data and live counts for each turn of the loop."""
    rng = np.random.default_rng(0)
    fractions = rng.permutation(np.linspace(0.01, 1, WARM_UP_STEPS + COUNTED_STEPS))
    input_sets = [uploaded(program, INPUTS[workload](rng, fraction)) for fraction in fractions]
    # A state holds on to the results of its latest call, so it takes two sets of them in turn.
    for index, declared in enumerate(program.arguments):
        for inputs in input_sets if declared.is_state else ():
            inputs[index] = input_sets[0][index]
    for inputs in input_sets[:WARM_UP_STEPS]:
        for _ in range(2):
            first_result(program(*inputs, stream=DEFAULT_STREAM)).wait()
        program(*inputs)
    yield from input_sets[WARM_UP_STEPS:]


def but_one_query(calls):
    """A call may ask once, without waiting, whether an earlier one's arguments can go."""
    return calls - Counter(["cuEventQuery"])


def count_step(program, inputs):
    """The calls that start a step, those that collect it, and a digest of its first result."""
    with driver_calls() as starting:
        result = first_result(program(*inputs, stream=DEFAULT_STREAM))
    with driver_calls() as collecting:
        program.wait()
        shape = result.shape
    return but_one_query(starting), collecting, hash((shape, result.numpy().tobytes()))


def test_a_step_is_one_graph_launch(workload):
    program = compile_workload(workload)
    digests = set()
    for inputs in steady_inputs(program, workload):
        starting, collecting, digest = count_step(program, inputs)
        assert totals(starting) == Totals(graph_launches=1), starting
        assert totals(collecting)._replace(host_syncs=0) == Totals(), collecting
        digests.add(digest)
    assert len(digests) > COUNTED_STEPS // 2


def test_a_blocking_step_adds_only_the_wait_for_its_results(workload):
    program = compile_workload(workload)
    for inputs in steady_inputs(program, workload):
        with driver_calls() as calls:
            program(*inputs)
        assert totals(but_one_query(calls)) == Totals(graph_launches=1, host_syncs=1), calls


def test_eager_sync_stops_the_host(workload):
    program = compile_workload(workload, sync="eager")
    for inputs in steady_inputs(program, workload):
        starting, _, _ = count_step(program, inputs)
        assert totals(starting).host_syncs > 0, starting


def test_without_graphs_kernels_are_launched_one_by_one(workload):
    program = compile_workload(workload, graphs=False)
    for inputs in steady_inputs(program, workload):
        starting, _, _ = count_step(program, inputs)
        assert totals(starting).kernel_launches > 1, starting
        assert totals(starting)._replace(kernel_launches=0) == Totals(), starting


def test_setting_up_allocates_and_instantiates(workload):
    program = compile_workload(workload)
    inputs = uploaded(program, INPUTS[workload](np.random.default_rng(0), 0.5))
    with driver_calls() as calls:
        program(*inputs)
    assert totals(calls).allocations > 0, calls
    assert totals(calls).instantiations > 0, calls


def test_peak_memory_counts_what_is_held_at_once(gpu):
    megabyte = np.zeros(1 << 20, np.uint8)
    with device_allocations() as allocations:
        for _ in range(3):
            held = [sluice.to_device(megabyte, "cuda") for _ in range(2)]
            held.append(sluice.to_device(megabyte, "pinned"))
            del held
    assert allocations.peak_bytes == pytest.approx(2 << 20, abs=4096)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("cuGraphLaunch_ptsz", Totals(graph_launches=1)),
        ("cuLaunchKernelEx", Totals(kernel_launches=1)),
        ("cuCtxSynchronize_v2", Totals(host_syncs=1)),
        ("cuEventQuery", Totals(host_syncs=1)),
        ("cuMemcpyDtoH_v2", Totals(host_syncs=1)),
        ("cuMemcpyDtoHAsync_v2", Totals()),
        ("cuMemAllocAsync", Totals(allocations=1)),
        ("cuMemHostAlloc", Totals(allocations=1)),
        ("cuGraphInstantiateWithFlags", Totals(instantiations=1)),
        ("cuGraphExecKernelNodeSetParams_v2", Totals()),
        ("cuStreamWaitEvent", Totals()),
    ],
)
def test_driver_calls_are_classified(name, expected):
    assert totals(Counter([name])) == expected
