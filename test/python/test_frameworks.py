"""CuPy and JAX, and all the libraries in one process."""

import gc
import os
import runpy
import weakref

import numpy as np
import pytest

import sluice
from bench import cupti
from support.commands import EXAMPLES
from support.small_programs import ADVANCE, DOUBLE, LATE_SUM, identity, swap
from support.stall import LENGTH, STALL

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
pytestmark = pytest.mark.usefixtures("gpu")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


def test_cupy_arrays_in_and_out(cupy):
    s, x = cupy.asarray(np.float32([[1, 2, 3, 4], [5, 6, 7, 8]]))
    old = sluice.compile(swap("f32", 1))(s[::-2], x[:2])
    assert cupy.asarray(old).tolist() == cupy.from_dlpack(old).tolist() == [4, 2]
    assert s.tolist() == [1, 6, 3, 5]


def test_a_cupy_sparse_matrix(cupy):
    scipy_sparse, sparse = map(pytest.importorskip, ("scipy.sparse", "cupyx.scipy.sparse"))
    dense = np.float32([[0, 1, 0], [2, 0, 3]])
    matrix = sparse.csr_matrix(scipy_sparse.csr_matrix(dense))
    result = sluice.compile(identity("!graph.csr<?x?xf32>"))(matrix)
    assert result.to_scipy().toarray().tolist() == dense.tolist()


def test_a_bound_call_follows_cupys_current_stream(cupy):
    x, s = cupy.asarray(np.ones(LENGTH, np.int64)), cupy.asarray(np.array([1]))
    total, add = sluice.compile(LATE_SUM), sluice.compile(ADVANCE)
    scale = sluice.compile(ADVANCE).bind(s, 10, 0)
    scale()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        add(s, 1, 0, stream=stream)
        total(x, STALL, stream=stream)
        add(s, 1, 2, stream=stream)
        scale()
    assert s.item() == 120


def test_a_cupy_stream_lives_while_a_result_is_lent_to_it(cupy):
    result = sluice.compile(DOUBLE)(sluice.to_device(np.float32([1]), "cuda"))
    with type("Stream", (cupy.cuda.Stream,), {})(non_blocking=True) as stream:
        assert cupy.from_dlpack(result).item() == 2
    alive = weakref.ref(stream)
    del stream
    gc.collect()
    assert alive() is not None
    del result
    assert alive() is None


def test_a_call_in_cupys_capture(cupy):
    advance, s = sluice.compile(ADVANCE), cupy.asarray(np.array([1]))
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        advance(s, 2, 1)
        graph = stream.end_capture()
        graph.launch(stream)
        graph.launch(stream)
        assert s.item() == 7


@pytest.mark.parametrize("platform", ["cpu", "gpu"])
def test_jax_arrays_in_and_out(jax, platform):
    x = jax.device_put(np.float32([1, 2]), jax.devices(platform)[0]) + 1
    assert jax.numpy.from_dlpack(sluice.compile(DOUBLE)(x)).tolist() == [4, 6]
    assert sluice._native.describe(x)[:3] == ("dense", "float32", (2,))
    with pytest.raises(sluice.ArgumentError, match="'s': is updated in place"):
        sluice.compile(swap("f32", 1))(x, x + 1)


def test_a_jax_array_in_a_capture(jax, torch):
    x, double = jax.numpy.arange(2.0) + 1, sluice.compile(DOUBLE)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        y = double(x, stream=torch.cuda.current_stream())
    graph.replay()
    assert y.numpy().tolist() == [2, 4]


def test_training_beside_every_library_never_stops_the_host(torch, cupy, jax, side):
    from bench.workloads import embedding_step

    # Each brings an LLVM or a CUDA runtime of its own.
    pytest.importorskip("triton._C.libtriton")
    assert (cupy.arange(3) * 2).tolist() == (jax.numpy.arange(3) * 2).tolist()

    torch.manual_seed(0)
    table, head = torch.randn(5000, 64, device="cuda") / 10, torch.randn(64, device="cuda")
    state = [table, torch.zeros_like(table), torch.zeros_like(table)]
    expected = [tensor.clone() for tensor in state]
    batches = [
        (torch.randint(5000, (256, 26), device="cuda"), torch.rand(256, device="cuda").round())
        for _ in range(4)
    ] * 10
    losses = torch.zeros(len(batches), device="cuda")
    torch.cuda.synchronize()

    def train(steps):
        for index in steps:
            losses[index] = torch.from_dlpack(step(*state, head, *batches[index], stream=side))

    torch.cuda.set_sync_debug_mode("error")
    try:
        with torch.cuda.stream(side):
            step = runpy.run_path(EXAMPLES / "python" / "workloads.py")["embedding"]
            train(range(12))
            with cupti.driver_calls() as calls:
                train(range(12, len(batches)))
    finally:
        torch.cuda.set_sync_debug_mode("default")
    # Each call asks, once and without waiting, whether an earlier one's arguments may go.
    del calls["cuEventQuery"]
    counted = cupti.totals(calls)
    assert (counted.graph_launches, counted.host_syncs, counted.allocations) == (28, 0, 0), calls

    side.synchronize()
    reference = [embedding_step(*expected, head, *batch)[0] for batch in batches]
    torch.testing.assert_close(losses, torch.stack(reference), rtol=1e-3, atol=1e-4)
    torch.testing.assert_close(state, expected, rtol=1e-3, atol=1e-4)
