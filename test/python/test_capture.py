"""Calls inside the caller's own CUDA graph."""

import contextlib
import gc
import threading
import weakref

import numpy as np
import pytest

import sluice
from support.checks import assert_close
from support.small_programs import ADVANCE, DOUBLE, FFT, LOOK_UP, SELECT, swap

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.usefixtures("gpu")

MEAN_OF_POSITIVE = """func.func @f(%x: tensor<3xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %zeros = arith.constant dense<0.0> : tensor<3xf32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %mask = arith.cmpf ogt, %x, %zeros : tensor<3xf32>
  %kept = graph.boolean_mask %x[%mask] : tensor<3xf32>, tensor<3xi1> -> tensor<?xf32>
  %sum = linalg.reduce { arith.addf } ins(%kept : tensor<?xf32>) outs(%zero : tensor<f32>)
                       dimensions = [0]
  %total = tensor.extract %sum[] : tensor<f32>
  %size = tensor.dim %kept, %c0 : tensor<?xf32>
  %count = arith.index_cast %size : index to i64
  %real = arith.sitofp %count : i64 to f32
  %mean = arith.divf %total, %real : f32
  return %mean : f32
}"""

EMBEDDING_GRADIENT = """!rows = !graph.rsp<4x2xf32>
func.func @f(%dy: tensor<?x2xf32>, %ids: tensor<?xi64>) -> !rows {
  %g = graph.embedding_grad %dy, %ids : tensor<?x2xf32>, tensor<?xi64> -> !rows
  return %g : !rows
}"""

# Doubles until the last element passes 100.
LOOP = """!v = tensor<2xf32>
func.func @f(%x: !v) -> !v {
  %c1 = arith.constant 1 : index
  %limit = arith.constant 100.0 : f32
  %y = scf.while (%a = %x) : (!v) -> !v {
    %last = tensor.extract %a[%c1] : !v
    %go = arith.cmpf olt, %last, %limit : f32
    scf.condition(%go) %a : !v
  } do {
  ^bb0(%a: !v):
    %twice = arith.addf %a, %a : !v
    scf.yield %twice : !v
  }
  return %y : !v
}"""

# One step of AdamW with bias correction, for a gradient of 1 and a rate of 0.1.
ADAM = """!s = !graph.state<f32>
func.func @f(%w: !s, %m: !s, %v: !s, %steps: !s) {
  %one = arith.constant 1.0 : f32
  %rate = arith.constant 0.1 : f32
  %beta1 = arith.constant 0.9 : f32
  %beta2 = arith.constant 0.999 : f32
  %g = arith.constant dense<1.0> : tensor<f32>
  %before = graph.read %steps : !s
  %after = arith.addf %before, %g : tensor<f32>
  graph.write %steps, %after : !s
  %t = tensor.extract %after[] : tensor<f32>
  %power1 = math.powf %beta1, %t : f32
  %power2 = math.powf %beta2, %t : f32
  %c1 = arith.subf %one, %power1 : f32
  %c2 = arith.subf %one, %power2 : f32
  %root = math.sqrt %c2 : f32
  %lr = arith.divf %root, %c1 : f32
  graph.adamw weights(%w : !s) gradients(%g : tensor<f32>) m(%m : !s) v(%v : !s)
              scale %one lr(%lr) eta(%rate) : f32
  return
}"""


def capture(function, *arguments):
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        result = function(*arguments)
    return graph, result


def replays(graph, x, contents):
    for content in contents:
        x.copy_(torch.tensor(content))
        graph.replay()
        torch.cuda.synchronize()
        yield


def test_a_captured_call_runs_only_when_replayed():
    advance, s = sluice.compile(ADVANCE), torch.zeros(1, dtype=torch.int64, device="cuda")
    for _ in range(3):
        advance(s, 1, 1)
    graph, _ = capture(advance, s, 1, 1)
    assert s.item() == 3
    advance(s, 1, 100)
    del advance
    gc.collect()
    graph.replay()
    graph.replay()
    assert s.item() == 105


def test_an_interface_names_a_stream_that_follows_the_replay(side, stall):
    x = torch.zeros(1, device="cuda")
    graph, y = capture(sluice.compile(DOUBLE), x)
    list(replays(graph, x, [[1]]))
    with torch.cuda.stream(side):
        stall()
        x.fill_(3)
        graph.replay()
    assert y.__cuda_array_interface__["stream"] == 1
    assert torch.as_tensor(y, device="cuda").item() == 6


def test_a_mask():
    x = torch.zeros(3, device="cuda")
    graph, mean = capture(lambda: torch.from_dlpack(sluice.compile(MEAN_OF_POSITIVE)(x)) + 0)
    assert [mean.item() for _ in replays(graph, x, [[2, -1, 4], [-1, -1, 5]])] == [3, 5]


def test_each_replay_has_its_own_count():
    x = torch.zeros(3, device="cuda")
    graph, (_, kept) = capture(sluice.compile(SELECT), x)
    contents = [[0, 0, 0], [1, 1, 1], [0, 5, 0]]
    assert [kept.numpy().tolist() for _ in replays(graph, x, contents)] == [[], [1, 1, 1], [5]]


def test_an_embeddings_gradient_for_many_ids():
    dy, ids = torch.ones(4096, 2, device="cuda"), torch.zeros(4096, device="cuda").long()
    graph, gradient = capture(sluice.compile(EMBEDDING_GRADIENT), dy, ids)
    contents = [[0, 1, 2, 3] * 1024, [1] * 4096]
    sums = [gradient.numpy()[:, 0].tolist() for _ in replays(graph, ids, contents)]
    assert sums == [[1024] * 4, [0, 4096, 0, 0]]


def test_a_loop():
    x = torch.ones(2, device="cuda")
    graph, y = capture(sluice.compile(LOOP), x)
    contents = [[1, 30], [1, 200]]
    assert [y.numpy().tolist() for _ in replays(graph, x, contents)] == [[4, 120], [1, 200]]


def test_adam_counts_its_steps():
    w, m, v, steps = torch.tensor([1.0, 0, 0, 0], device="cuda")
    graph, _ = capture(sluice.compile(ADAM), w, m, v, steps)
    assert_close(np.array([graph.replay() or w.item() for _ in range(3)]), [0.9, 0.8, 0.7], 1e-4)


def test_the_first_call_ever_plans_a_prime_length():
    impulse = torch.eye(1, 257, dtype=torch.complex64, device="cuda")[0]
    fft, spectrum = sluice.compile(FFT), None
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        # A refusal is in order, as long as the capture survives it.
        with contextlib.suppress(sluice.ArgumentError):
            spectrum = fft(impulse)
        twice = 2 * impulse
    graph.replay()
    assert twice[0].item() == 2
    if spectrum is None:
        fft(impulse)
        graph, spectrum = capture(fft, impulse)
        graph.replay()
    assert_close(spectrum.numpy(), np.ones(257))


def test_strided_arguments_and_a_chain_of_calls():
    x, s = torch.zeros(2, 4, device="cuda")
    double, write = sluice.compile(DOUBLE), sluice.compile(swap("f32", 1))
    graph, _ = capture(lambda: write(s[1::2], double(double(x[::2]))))
    assert [s.tolist() for _ in replays(graph, x, [[1, 2, 3, 4]] * 2)] == [[0, 4, 0, 12]] * 2


def test_a_call_on_another_stream_forks_and_joins(side):
    x, double = torch.ones(1, device="cuda"), sluice.compile(DOUBLE)
    graph, y = capture(lambda: double(x + 1, stream=side))
    assert [y.item() for _ in replays(graph, x, [[2], [4]])] == [6, 10]


def test_the_graph_keeps_the_inputs():
    x, double = torch.ones(1024, device="cuda"), sluice.compile(DOUBLE)
    (graph, y), alive = capture(double, x), weakref.ref(x)
    del x
    nines = torch.full((1024,), 9.0, device="cuda")
    double(nines)
    graph.replay()
    assert y.numpy().tolist() == [2] * 1024
    del graph, y
    for _ in range(10_000):
        torch.cuda.synchronize()
        double(nines, stream=0)
        if alive() is None:
            break
    assert alive() is None


def test_a_failure_in_a_replay_is_not_lost():
    s, table = torch.ones(2, 1, device="cuda")
    look_up, ids = sluice.compile(LOOK_UP), torch.zeros(1, device="cuda").long()
    graph, _ = capture(look_up, s, table, ids)
    list(replays(graph, ids, [[0], [7], [0]]))
    with pytest.raises(sluice.CheckError, match="index 7"):
        look_up.wait()


def test_a_host_sync_is_refused_and_the_capture_goes_on():
    x, select = torch.ones(6, device="cuda"), sluice.compile(SELECT, sync="eager")
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        for argument in (x, x[::2]):
            with pytest.raises(sluice.ArgumentError, match="captur"):
                select(argument)
        y = x + 1
    graph.replay()
    assert y.tolist() == [2] * 6


def test_first_calls_beside_a_thread_on_the_legacy_stream():
    done, copies = threading.Event(), []

    def allocate_and_copy():
        while not done.is_set() or not copies:
            copies.append(torch.ones(1000).cuda().sum().item())
            torch.cuda.empty_cache()

    (thread := threading.Thread(target=allocate_and_copy)).start()
    try:
        for _ in range(20):
            assert sluice.compile(DOUBLE)(torch.ones(1, device="cuda")).item() == 2
    finally:
        done.set()
        thread.join()
    assert set(copies) == {1000}
