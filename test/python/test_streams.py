"""Ordering between a call and the streams of other libraries. A stall makes each race certain."""

import gc
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import sluice
from support.checks import assert_close
from support.commands import PULL
from support.producers import Producer
from support.small_programs import ADVANCE, DOUBLE, FFT, LATE_SUM, LOOK_UP, SELECT, swap
from support.stall import LENGTH

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.usefixtures("gpu")


PER_THREAD = 2


def on_gpu(*values):
    tensor = torch.tensor(values, device="cuda")
    torch.cuda.synchronize()
    return tensor


def warmed(source, *arguments, stream=0):
    """A first call loads code and allocates, which may wait."""
    program = sluice.compile(source)
    program(*arguments, stream=stream)
    program.wait()
    return program


class OwnedStream:
    def __init__(self):
        self.cuda_stream = torch.cuda.Stream().cuda_stream


def interface_of(tensor, stream):
    interface = tensor.__cuda_array_interface__ | {"version": 3, "stream": stream.cuda_stream}
    return SimpleNamespace(__cuda_array_interface__=interface)


@pytest.mark.parametrize("kind", ["tensor", "dlpack", "interface", "strided"])
@pytest.mark.parametrize("blocks", [True, False])
def test_a_call_follows_the_stream_that_produced_its_input(side, stall, kind, blocks):
    x, ours = on_gpu(0.0, 0, 0, 0), torch.cuda.Stream()
    argument = {
        "tensor": x[:2],
        "dlpack": Producer(x[:2]),
        "interface": interface_of(x[:2], side),
        "strided": x[::2],
    }[kind]
    double = warmed(DOUBLE, argument, stream=ours)
    x.fill_(0)
    with torch.cuda.stream(side):
        stall()
        x.fill_(3)
        result = double(argument, stream=None if blocks else ours)
    assert side.query() == blocks
    assert result.numpy().tolist() == [6, 6]


def test_the_stream_that_an_interface_names_follows_in_turn(side, stall):
    s, named = on_gpu(0), torch.cuda.Stream()
    advance = warmed(ADVANCE, s, 1, 0)
    with torch.cuda.stream(side):
        stall()
    advance(interface_of(s, named), 1, 5, stream=side)
    with torch.cuda.stream(named):
        assert s.item() == 5


def test_a_bound_call_asks_an_interface_for_its_stream_each_time(side, stall):
    x = on_gpu(0.0)
    argument = interface_of(x, torch.cuda.Stream())
    call = warmed(DOUBLE, x).bind(argument)
    argument.__cuda_array_interface__["stream"] = side.cuda_stream
    x.fill_(0).item()
    with torch.cuda.stream(side):
        stall()
        x.fill_(3)
    assert call().item() == 6
    argument.__cuda_array_interface__["stream"] = 0
    with pytest.raises(sluice.ArgumentError, match=r"'x': .* names stream 0"):
        call()


@pytest.mark.parametrize("copies", [False, True])
def test_the_host_follows_the_stream_of_an_interface_to_pinned_memory(side, stall, copies):
    read = (lambda x: sluice.to_device(x, "cpu")) if copies else sluice.compile(DOUBLE)
    x, threes = torch.zeros(2, pin_memory=True), on_gpu(3.0, 3)
    interface = x.numpy().__array_interface__ | {"stream": side.cuda_stream}
    with torch.cuda.stream(side):
        stall()
        x.copy_(threes, non_blocking=True)
    assert read(SimpleNamespace(__cuda_array_interface__=interface)).numpy().all()


def test_the_per_thread_stream_is_another_one_in_each_thread(side, stall):
    x = on_gpu(0.0)
    first, second = (warmed(DOUBLE, x, stream=PER_THREAD) for _ in range(2))
    x.fill_(0).item()

    def produce():
        with torch.cuda.stream(side):
            stall()
            # PyTorch's own DLPack refuses this stream.
            return first(Producer(x.fill_(3)), stream=PER_THREAD)

    with ThreadPoolExecutor(1) as pool:
        y = pool.submit(produce).result()
        assert second(y, stream=PER_THREAD).item() == 12
        assert y.__cuda_array_interface__["stream"] == 1


def test_a_stream_that_a_state_names_lives_as_long_as_the_state():
    s, stream = sluice.to_device(np.array([1]), "cuda"), OwnedStream()
    advance, alive = sluice.compile(ADVANCE), weakref.ref(stream)
    advance(s, 1, 1, stream=stream)
    assert s.__cuda_array_interface__["stream"] == stream.cuda_stream
    del stream
    advance(s, 1, 1)
    assert alive() is not None
    del s
    assert alive() is None


@pytest.mark.parametrize("waiter", ["state", "program"])
def test_a_state_lets_go_of_a_call_that_has_finished(waiter):
    s, stream = sluice.to_device(np.float32([1]), "cuda"), OwnedStream()
    write, alive = sluice.compile(swap("f32", 1)), weakref.ref(stream)
    write(s, on_gpu(2.0), stream=stream)
    del stream
    {"state": s, "program": write}[waiter].wait()
    # The call holds its stream, as it does its results.
    assert alive() is None


def test_with_no_stream_the_step_has_finished_on_return(side, stall):
    s = on_gpu(1, 0, 1)
    advance = warmed(ADVANCE, s[:1], 1, 0)
    stall()
    advance(s[:1], 1, 5)
    with torch.cuda.stream(side):
        assert s.tolist() == [6, 0, 1]


@pytest.mark.parametrize("wrap", [lambda x: x, Producer])
@pytest.mark.parametrize("binds", [False, True])
def test_an_input_outlives_the_step_and_no_more(side, stall, wrap, binds):
    x, spins = on_gpu(*[1] * LENGTH), on_gpu(0)[0]
    total, alive = warmed(LATE_SUM, x, 0, stream=side), weakref.ref(x)
    with torch.cuda.stream(side):
        stall()
    result = total.bind(wrap(x), spins)(side) if binds else total(wrap(x), spins, stream=side)
    del x
    nines = torch.full((LENGTH,), 9, device="cuda")
    assert (result.item(), nines.sum().item()) == (LENGTH, 9 * LENGTH)
    total.wait()
    assert alive() is None


def test_only_a_shape_that_depends_on_the_data_waits(side, stall):
    x = on_gpu(0.0, 7, 0, 9)
    select, double = warmed(SELECT, x, stream=side), warmed(DOUBLE, x, stream=side)
    with torch.cuda.stream(side):
        stall()
    (where, _), twice = select(x, stream=side), double(x, stream=side)
    assert (twice.shape, where.buffer.shape) == ((4,), (4,))
    assert twice.__cuda_array_interface__["stream"] == side.cuda_stream
    buffer, count = torch.from_dlpack(where.buffer), torch.from_dlpack(where.counts[0])
    assert not side.query()
    assert buffer[: count.item()].tolist() == [1, 3]
    assert where.shape == (2,)


def test_a_result_is_not_reused_while_a_consumer_reads_it(side, stall):
    x, y = on_gpu(1.0), on_gpu(9.0)
    double = warmed(DOUBLE, x)
    with torch.cuda.stream(side):
        x.clone()
        lent = torch.from_dlpack(double(x))
        stall()
        copy = lent.clone()
    del lent
    assert double(y).item() == 18
    side.synchronize()
    assert copy.item() == 2


def test_a_result_or_a_state_may_go_on_to_another_stream(side, stall):
    x, other = on_gpu(1.0), torch.cuda.Stream()
    s = sluice.to_device(np.array([1]), "cuda")
    first, second = warmed(DOUBLE, x), warmed(DOUBLE, x)
    add, scale = warmed(ADVANCE, s, 1, 0), warmed(ADVANCE, s, 1, 0)
    with torch.cuda.stream(side):
        stall()
    result = second(first(on_gpu(5.0), stream=side), stream=other)
    with torch.cuda.stream(side):
        stall()
    add(s, 1, 2, stream=side)
    scale(s, 10, 0, stream=other)
    assert (s.item(), result.item()) == (30, 20)


def test_queued_calls_keep_their_scalars_and_each_threads_order(side, stall):
    advance = sluice.compile(ADVANCE)

    def work(thread):
        streams = [torch.cuda.Stream(), torch.cuda.Stream()]
        s, expected = on_gpu(0), 0
        advance(s, 0, 0, stream=streams[0])
        with torch.cuda.stream(streams[0]):
            stall()
        for step in range(30):
            advance(s, 2, step + thread, stream=streams[step // 3 % 2].cuda_stream)
            expected = 2 * expected + step + thread
        advance.wait()
        assert s.item() == expected

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(16)))


def test_one_fft_plan_serves_two_streams(side):
    programs, streams = [sluice.compile(FFT) for _ in range(2)], [side, torch.cuda.Stream()]
    signals = [torch.full((65_537,), k, dtype=torch.complex64, device="cuda") for k in (1, 2)]
    for _ in range(100):
        calls = zip(programs, signals, streams, strict=True)
        for k, y in enumerate([fft(x, stream=stream) for fft, x, stream in calls], 1):
            assert_close(y.numpy() / 65_537, k * np.eye(1, 65_537)[0], 1e-3)


def test_a_failure_is_raised_when_its_result_is_waited_for(side):
    pull, table = sluice.compile(PULL), torch.eye(3, device="cuda")
    rows, values = pull(table, on_gpu(3), stream=side)
    for look in (rows.wait, values.numpy, lambda: rows.shape):
        with pytest.raises(sluice.CheckError, match="index 3"):
            look()
    assert pull(table, on_gpu(0))[0].item() == 0


@pytest.mark.parametrize("then", ["wait", "call", "queue", "drop"])
def test_a_failure_that_nobody_looks_at_is_not_lost(side, stall, monkeypatch, then):
    s, table, good, bad = on_gpu(0.0), on_gpu(5.0), on_gpu(0), on_gpu(7)
    look_up = warmed(LOOK_UP, s, table, good, stream=side)
    with torch.cuda.stream(side):
        stall()
    for ids in (good, bad, good, good):
        look_up(s, table, ids, stream=side)
    if then == "drop":
        printed = []
        monkeypatch.setattr(sys, "unraisablehook", lambda it: printed.append(str(it.exc_value)))
        del look_up
        gc.collect()
        assert "index 7" in printed[0]
        return
    action = {
        "wait": look_up.wait,
        "call": lambda: look_up(s, table, good),
        "queue": lambda: side.synchronize() or look_up(s, table, good, stream=side),
    }[then]
    with pytest.raises(sluice.CheckError, match=r"an earlier call failed: .*index 7"):
        action()
    action()
