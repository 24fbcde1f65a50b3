"""Files that hold several tensors by name: safetensors, and NumPy's archives."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16
from numpy.testing import assert_array_equal

from support.commands import PULL, run

safetensors = pytest.importorskip("safetensors.numpy")

SAVERS = {
    "safetensors": lambda arrays, path: safetensors.save_file(arrays, path, {"format": "pt"}),
    "npz": lambda arrays, path: np.savez(path, **arrays),
    "compressed.npz": lambda arrays, path: np.savez_compressed(path, **arrays),
}


@pytest.fixture(params=SAVERS)
def save(request):
    def write(stem, **arrays):
        SAVERS[request.param](arrays, path := f"{stem}.{request.param}")
        return path

    return write


def pulled(inputs, *flags):
    run(PULL, inputs, ["values=v.npy"], *flags)
    return np.load("v.npy")


def test_an_input_is_the_tensor_of_its_name_or_the_only_one(save, table):
    both, one = save("a", table=table, other=-table), save("b", rows=np.array([2], np.int32))
    assert_array_equal(pulled([both, one]), table[[2]])
    assert_array_equal(pulled([f"table={both}:other", one]), -table[[2]])
    assert "no tensor is named 'ids'" in run(PULL, [both, both], status=1).stderr
    assert "one of these: 'rows'" in run(PULL, [both, f"{one}:ids"], status=1).stderr


def test_weights_serve_the_arguments_of_their_names(save, table):
    first, second = save("a", table=-table, unused=table), save("b", ids=np.array([0]))
    assert_array_equal(pulled(["ids.npy"], "--weights", first), -table[[1, 3, 4]])
    assert_array_equal(pulled([], "--weights", first, "--weights", second), -table[[0]])
    assert_array_equal(pulled(["table=table.npy", "ids.npy"], "--weights", first), table[[1, 3, 4]])
    for paths, message in [
        ([first, first], "the tensor 'table' is in"),
        ([save("c", w=table)], "no tensor has the name of an argument; it holds 'w'"),
        (["table.npy"], "table.npy: its value has no name"),
    ]:
        assert message in run(PULL, [], [], *(f"--weights={p}" for p in paths), status=1).stderr


@pytest.mark.parametrize("dtype", [*"?bhiqBHIQefd", bfloat16])
def test_safetensors_of_any_real_type(table, dtype):
    safetensors.save_file({"table": table.astype(dtype), "none": table[:0]}, "w.st")
    assert_array_equal(pulled(["w.st", "ids.npy"]), table.astype(dtype).astype("f")[[1, 3, 4]])


def entry(dtype="F32", shape=(1, 2), offsets=(0, 8)):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


@pytest.mark.parametrize(
    ("header", "size", "message"),
    [
        ({"table": entry()}, 7, "claims 8 bytes of data, but the file holds at most 7"),
        ({"table": entry()}, 9, "more data follows the last tensor"),
        ({"table": entry(shape=(2, 2))}, 8, "tensor 'table': f32[2, 2] takes 16 bytes, but has 8"),
        ({"table": entry(shape=(2**40, 2**40))}, 8, "is too large"),
        ({"table": entry(shape=[1] * 65)}, 8, "more than 64 axes"),
        ({"table": entry(shape=(-1, 2))}, 8, "entry 'table' must hold a dtype, a shape"),
        ({"table": entry(offsets=(8, 0))}, 8, "two ascending data_offsets"),
        ({"table": entry("F8_E4M3")}, 8, "the element type 'F8_E4M3' is not supported"),
        ({"table": entry(), "b": entry(offsets=(4, 12))}, 12, "'b' overlaps another"),
        ({"table": {"dtype": "F32"}}, 0, "entry 'table' must hold"),
        ('{"a": %s, "a": %s}' % ((json.dumps(entry()),) * 2), 8, "two tensors are named 'a'"),
        ('{"a":', 0, "is not JSON"),
    ],
)
@pytest.mark.usefixtures("table")
def test_damaged_safetensors_are_refused(header, size, message):
    text = (header if isinstance(header, str) else json.dumps(header)).encode()
    Path("w.st").write_bytes(struct.pack("<Q", len(text)) + text + bytes(size))
    error = run(PULL, ["w.st", "ids.npy"], status=1).stderr
    assert error.startswith("sluice: error: w.st: ")
    assert message in error
