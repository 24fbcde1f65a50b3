"""Arrays that are not packed, on both devices, and the DLPack protocol."""

import gc
import weakref

import numpy as np
import pytest
from ml_dtypes import bfloat16

import sluice
from support.checks import assert_same
from support.producers import OldProducer, Producer, capsule_name, mirror_on_gpu, versioned_header
from support.small_programs import DOUBLE, identity, swap
from support.spelling import tensor

ELEMENTS = {"i8": np.int8, "f16": np.float16, "f32": np.float32, "complex<f64>": np.complex128}
VIEWS = {
    "packed": lambda x: x[:12].reshape(3, 4),
    "transposed": lambda x: x[:12].reshape(4, 3).T,
    "sliced": lambda x: x.reshape(6, 8)[1::2, 2:6],
    "reversed": lambda x: x.reshape(6, 8)[::-2, ::-2],
    "misaligned": lambda x: x.view(np.uint8)[1 : 1 + 12 * x.itemsize].view(x.dtype).reshape(3, 4),
    "swapped": lambda x: x.view(x.dtype.newbyteorder())[:12].reshape(3, 4),
    "empty": lambda x: x.reshape(6, 8)[:0, ::2],
}


@pytest.fixture
def place(device):
    """Returns an argument that lies as the view does, and the memory that it lies in."""
    return mirror_on_gpu if device == "cuda" else lambda view, memory: (view, memory)


@pytest.mark.parametrize("element", ELEMENTS)
def test_a_state_in_any_layout_is_read_and_written_back(place, put, rng, element):
    program, dtype = sluice.compile(swap(element, 2)), np.dtype(ELEMENTS[element])
    for name, view in VIEWS.items():
        # With these bytes, no float is a NaN.
        memory = rng.integers(0, 64, 48 * dtype.itemsize, np.uint8).view(dtype)
        expected, old = memory.copy(), view(memory).astype(dtype)
        new = np.arange(old.size).reshape(old.shape).astype(dtype)
        view(expected)[...] = new
        state, memory = place(view(memory), memory)
        assert_same(program(state, put(new)).numpy(), old)
        assert np.asarray(memory).tobytes() == expected.tobytes(), name


def test_a_broadcast_array_is_read_but_never_written(place, put):
    row = np.float32([1, 2, 3])
    program, state = sluice.compile(swap("f32", 2)), put(np.zeros((2, 3), np.float32))
    broadcast, _ = place(np.broadcast_to(row, (2, 3)), row)
    program(state, broadcast)
    assert_same(state.numpy(), [row, row])
    with pytest.raises(sluice.ArgumentError, match=r"'s': is updated in place.*may be written"):
        program(broadcast, state)
    writable, _ = place(np.lib.stride_tricks.as_strided(row, (2, 3), (0, 4)), row)
    with pytest.raises(sluice.ArgumentError, match="overlap each other"):
        program(writable, state)


def test_a_state_may_interleave_with_an_argument_but_not_overlap_it():
    program, x = sluice.compile(swap("f32", 1)), np.float32([1, 2, 3, 4])
    program(x[::2], x[1::2])
    assert_same(x, np.float32([2, 2, 4, 4]))
    for state in (x[::2], x[:2]):
        with pytest.raises(sluice.ArgumentError, match="must not overlap argument 'x'"):
            program(state, x[:2])


def test_a_packed_state_is_not_copied():
    source = """func.func @f(%s: !graph.state<1xf32>) {
      %one = arith.constant dense<1.0> : tensor<1xf32>
      graph.write %s, %one : !graph.state<1xf32>
      graph.callback "look"() : () -> ()
      return
    }"""
    seen, s = [], np.zeros(1, np.float32)
    sluice.compile(source, callbacks={"look": lambda: seen.append(s[0])})(s)
    assert seen == [1]


@pytest.mark.parametrize(("element", "dtype"), [("bf16", bfloat16), ("i1", bool)])
def test_types_that_older_dlpack_lacks(put, element, dtype):
    x = np.array([0, 1, 1], dtype)
    assert_same(sluice.compile(identity(tensor(1, element)))(put(x[::-1])).numpy(), x[::-1])


@pytest.mark.parametrize("kind", [Producer, OldProducer])
def test_a_producer_is_told_the_default_stream(put, device, kind):
    producer = kind(put(np.float32([1, 2])))
    assert_same(sluice.compile(DOUBLE)(producer).numpy(), np.float32([2, 4]))
    assert producer.streams == [1 if device == "cuda" else None]


def test_a_capsule_is_obeyed_and_given_back():
    x = np.float32([1, 2, 3, 4])[::-2]
    x.flags.writeable = False
    assert_same(sluice.compile(DOUBLE)(Producer(x)).numpy(), np.float32([8, 4]))
    with pytest.raises(sluice.ArgumentError, match="may be written"):
        sluice.compile(swap("f32", 1))(Producer(x), np.float32([0, 0]))
    alive = weakref.ref(x)
    del x
    gc.collect()
    assert alive() is None


def test_a_capsule_of_a_later_version_is_deleted_unread():
    x = np.float32([1])
    capsule, alive = x.__dlpack__(max_version=(1, 0)), weakref.ref(x)
    versioned_header(capsule)[0] = 2
    producer = Producer(np.float32([1]))
    producer.__dlpack__ = lambda **_: capsule
    del x
    with pytest.raises(sluice.ArgumentError, match="got version 2"):
        sluice.compile(DOUBLE)(producer)
    assert (capsule_name(capsule), alive()) == ("used_dltensor_versioned", None)
    with pytest.raises(sluice.ArgumentError, match="that nobody has used"):
        sluice.compile(DOUBLE)(producer)


def test_an_export_refuses_only_stream_0(put):
    result = sluice.compile(DOUBLE)(put(np.float32([1])))
    for stream in (None, -1, 1, 2):
        assert capsule_name(result.__dlpack__(stream=stream)) == "dltensor"
    assert versioned_header(capsule := result.__dlpack__(max_version=(1, 3)))[0] == 1, capsule
    with pytest.raises(ValueError, match="stream must be"):
        result.__dlpack__(stream=0)


def test_an_export_keeps_the_memory_and_copies_only_if_asked(put, device):
    double = sluice.compile(DOUBLE)
    result = double(put(np.float32([1, 2])))
    first, copy = (np.from_dlpack(result, device="cpu", copy=copy) for copy in (None, True))
    assert np.shares_memory(first, result.numpy()) == (device == "cpu")
    assert not np.shares_memory(first, copy)
    del result
    double(put(np.float32([8, 9])))
    assert first.tolist() == copy.tolist() == [2, 4]
