"""Arguments, scalars, results, callbacks and threads, with no library but NumPy and SciPy."""

import gc
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
from ml_dtypes import bfloat16

import sluice
from support.checks import assert_close, assert_same
from support.commands import EXAMPLES, PULL
from support.small_programs import ADVANCE, DOUBLE, FFT, LOOK_UP, SELECT, identity, swap

X = np.float32([0, 5, 0, 7])


def test_arguments_go_by_position_or_by_name(put):
    advance, s = sluice.compile(ADVANCE), put(np.array([1]))
    assert advance(s, 2, 3) is None
    advance(addend=1, s=s, factor=10)
    advance.bind(s, 1, addend=4)()
    assert s.item() == 55


@pytest.mark.parametrize(
    ("args", "keywords", "message"),
    [
        ((), {}, "'x' is missing"),
        ((X, X), {}, "got 2 arguments"),
        ((X,), {"x": X}, "got 'x' twice"),
        ((X,), {"y": X}, "got 'y'"),
    ],
)
def test_a_call_that_does_not_match(args, keywords, message):
    with pytest.raises(TypeError, match=rf"takes \(x\), but {message}"):
        sluice.compile(DOUBLE)(*args, **keywords)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([1.0], "must be a dense array, got list"),
        (None, "got NoneType"),
        (1.0, "got float"),
        (scipy.sparse.eye_array(2), "got dia_array"),
        (np.ones(4)[::2], "must be f32, got f64"),
        (np.ones((1, 1), np.float32), "rank 1, got 2"),
        (np.ones((1,) * 20, np.float32), "at most 16 axes"),
        (np.array(["a"]), "elements that Sluice lacks"),
        (np.ma.masked_array(X), "mask"),
    ],
)
def test_a_bad_argument_is_named(value, message):
    with pytest.raises(sluice.ArgumentError, match=f"argument 'x': .*{message}"):
        sluice.compile(DOUBLE)(value)


@pytest.mark.parametrize(
    ("type", "dtype", "good", "bad"),
    [
        ("i1", bool, [True, 0], [2, 1.0]),
        ("i32", np.int32, [-(2**31), np.int64(7), True], [2**31, 1.5]),
        ("i64", np.int64, [2**63 - 1, -1], [2**63, 1.0]),
        ("bf16", bfloat16, [1.5, 3], [1j]),
        ("f32", np.float32, [0.1, 3, np.float64(0.2), np.array(2, ">f4")], [1j, "1"]),
        ("complex<f64>", np.complex128, [1 - 2j, 0.1], [None]),
    ],
)
def test_a_number_takes_the_programs_type(put, type, dtype, good, bad):
    program, state = sluice.compile(swap(type, 0)), put(np.zeros((), dtype))
    for number in good:
        program(state, number)
        assert_same(state.numpy(), np.array(number, dtype))
    for number in bad:
        with pytest.raises(sluice.ArgumentError, match="argument 'x': must"):
            program(state, number)
    with pytest.raises(sluice.ArgumentError, match="argument 's': is updated in place"):
        program(good[0], good[0])


@pytest.mark.parametrize("graphs", [True, False])
def test_each_call_runs_once_on_its_own_arguments(put, graphs):
    double = sluice.compile(DOUBLE, graphs=graphs)
    results = [double(put(np.float32(x))) for x in ([1, 2], [5, 6], [9])]
    advance, s = sluice.compile(ADVANCE, graphs=graphs), put(np.array([0]))
    assert [advance(s, 1, 1) or s.item() for _ in range(3)] == [1, 2, 3]
    del double
    gc.collect()
    assert [result.numpy().tolist() for result in results] == [[2, 4], [10, 12], [18]]


def test_a_bound_call_sees_new_contents():
    x = np.ones(4, np.float32)
    calls = [sluice.compile(DOUBLE).bind(view) for view in (x[:2], x[::2])]
    x[:] = [1, 2, 3, 4]
    assert [call().numpy().tolist() for call in calls] == [[2, 4], [2, 6]]


def test_a_result_has_a_capacity_and_a_count(put, device):
    where, kept = sluice.compile(SELECT)(put(X))
    assert (kept.shape, kept.ndim, kept.dtype, len(kept)) == ((2,), 1, np.float32, 2)
    assert kept.device == {"cpu": "cpu", "cuda": "cuda:0"}[device]
    assert (kept.buffer.shape, kept.buffer.counts, int(kept.counts[0])) == ((4,), (None,), 2)
    assert_same(np.asarray(where.buffer)[:2], [1, 3])
    assert_same(np.asarray(sluice.compile(DOUBLE)(kept), np.float64), [10.0, 14.0])
    assert hasattr(kept, "__cuda_array_interface__") == (device == "cuda")


def test_a_failed_check_is_raised_and_the_next_call_works(put):
    look_up, s = sluice.compile(LOOK_UP), put(np.float32([1]))
    with pytest.raises(sluice.CheckError, match=r"<source>:2:.*index 4 is out of range"):
        look_up(s, put(X), put(np.array([4])))
    assert s.item() == 1
    look_up(s, put(X), put(np.array([3])))
    assert s.item() == 7


def test_nothing_moves_between_devices_unasked(gpu):
    table, ids = np.eye(3, dtype=np.float32), sluice.to_device(np.array([1]), "cuda")
    with pytest.raises(sluice.ArgumentError, match="'table': must be on cuda:0"):
        sluice.compile(PULL)(table, ids)
    host_pull = sluice.compile(EXAMPLES / "host_pull.mlir")
    with pytest.raises(sluice.ArgumentError, match="'table': must be in pinned host memory"):
        host_pull(table, ids)
    pinned = sluice.to_device(table, "pinned")
    assert_same(host_pull(pinned, ids)[1].numpy(), table[[1]])
    assert_same(host_pull(pinned.numpy()[::-1, 1:], ids)[1].numpy(), table[[1], 1:])


def test_a_stream_never_means_the_cpu():
    with pytest.raises(sluice.Error, match=r"cannot find a GPU|must be on cuda"):
        sluice.compile(DOUBLE)(X, stream=0)
    with pytest.raises(TypeError, match="stream must be"):
        sluice.compile(DOUBLE)(X, stream="default")


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "lil", "bsr"])
def test_a_scipy_matrix_in_any_format(put, format):
    by_column = scipy.sparse.coo_array((np.float32([1, 3, 2, 4]), ([0, 1, 0, 1], [0, 0, 2, 2])))
    program, matrix = sluice.compile(identity("!graph.csr<?x?xf32>")), by_column.asformat(format)
    for result in (program(matrix), program(program(put(matrix)))):
        assert result.shape == (2, 3)
        assert_same(result.to_scipy().toarray(), np.float32([[1, 0, 2], [3, 0, 4]]))


def test_a_row_sparse_value_in_and_out(put):
    program = sluice.compile(identity("!graph.rsp<?x?xf32>"))
    result = program(sluice.RowSparse(put(np.int32([0, 2])), put(X.reshape(2, 2)), 4))
    assert_same(result.ids.numpy(), [0, 2])
    assert_same(result.numpy(), np.float32([[0, 5], [0, 0], [0, 7], [0, 0]]))
    with pytest.raises(sluice.ArgumentError, match=r"'x': must be a sluice\.RowSparse"):
        program(X)


CALLBACK = """func.func @f(%s: !graph.state<2xf32>, %x: tensor<?xf32>) {
  %distinct = graph.unique %x : tensor<?xf32> -> tensor<?xf32>
  %y = graph.callback "ends"(%distinct) : (tensor<?xf32>) -> tensor<2xf32>
  graph.write %s, %y : !graph.state<2xf32>
  return
}"""


def test_a_callback_may_keep_its_operands_and_call_the_program(put):
    seen, s, inner = [], put(np.zeros(2, np.float32)), put(np.zeros(2, np.float32))

    def ends(distinct):
        seen.append(distinct)
        if len(seen) == 1:
            program(inner, put(X + 1))
        return distinct[[0, -1]]

    program = sluice.compile(CALLBACK, callbacks={"ends": ends})
    program(s, put(X))
    assert (s.numpy().tolist(), inner.numpy().tolist()) == ([0, 7], [1, 8])
    program(s, put(-X))
    assert [array.tolist() for array in seen] == [[0, 5, 7], [1, 6, 8], [-7, -5, 0]]


@pytest.mark.parametrize(
    ("callbacks", "error", "message"),
    [
        ({"ends": lambda x: {}["mine"]}, KeyError, "mine"),
        ({"ends": lambda x: x}, sluice.ArgumentError, r"shape \(2,\), got float32 of shape \(3,\)"),
        ({"ends": lambda x: None}, sluice.ArgumentError, "must return 1 arrays, got 0"),
        ({}, sluice.ArgumentError, "ends"),
    ],
)
def test_a_callback_that_fails_stops_the_step(put, callbacks, error, message):
    s = put(np.float32([1, 2]))
    with pytest.raises(error, match=message):
        sluice.compile(CALLBACK, callbacks=callbacks)(s, put(X))
    assert_same(s.numpy(), np.float32([1, 2]))


def test_sixteen_threads_compile_load_run_and_drop_programs(put, device, tmp_path):
    shared = sluice.compile(FFT)
    # Together, more lengths than a GPU keeps plans for.
    rounds = 20 if device == "cuda" else 4

    def work(thread):
        rng = np.random.default_rng(thread)
        sluice.compile(f"{SELECT} // {thread % 2}").save(tmp_path / "select.slx")
        for round in range(rounds):
            x = rng.integers(0, 3, 1 + thread * rounds + round).astype(np.float32)
            assert_close(shared(put(x.astype(np.complex64))).numpy(), np.fft.fft(x), 1e-3)
            assert_same(sluice.load(tmp_path / "select.slx")(put(x))[1].numpy(), x[x != 0])

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(16)))


def test_a_result_is_compared_and_formatted_by_its_value(put):
    total, values = put(np.array(2.5)), put(X)
    assert [total == 2.5, total != 2.5, total < 3, total >= 3] == [True, False, True, False]
    assert_same(values == 0, X == 0)
    assert f"{total:.2f}" == "2.50"


BUSY_AT_EXIT = """
import threading, time, numpy as np, sluice
x = np.ones(1000)
double = sluice.jit(lambda x: x * 2)
sleep = sluice.jit(lambda x: sluice.callback(lambda: time.sleep(0.001)))
def repeat(work, started):
    while True:
        work()
        started.set()
for work in lambda: double(x), lambda: double(x[::2]), lambda: sleep(x):
    started = threading.Event()
    threading.Thread(target=repeat, args=(work, started), daemon=True).start()
    started.wait()
"""


def test_python_ends_cleanly_while_daemon_threads_are_in_calls():
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", BUSY_AT_EXIT]
    ended = subprocess.run(command, env=environment, capture_output=True, timeout=120, check=False)
    assert (ended.returncode, ended.stderr) == (0, b"")
