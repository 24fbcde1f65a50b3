"""`sluice run` on files as NumPy and SciPy write them."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal

from support.commands import PULL, SPMM, run

MATRIX = np.array([[0, 2, 0], [0, 0, 0], [3, 0, 4], [0, 5, 0]])


def read_as_csr(spmm, path):
    """The matrix that a CSR argument receives, seen through its product with the identity."""
    np.save("identity.npy", np.eye(MATRIX.shape[1]))
    run(spmm, [path, "identity.npy"], ["product.npy"])
    return np.load("product.npy")


def read_as_dense(spmm, path, rows):
    np.save("identity.npy", np.eye(rows))
    run(spmm, ["identity.npy", path], ["product.npy"])
    return np.load("product.npy")


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", ">i4", "u8", "f2", "f4", ">f8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_any_dense_numbers_serve_as_csr_f32(spmm, dtype, order):
    matrix = MATRIX.astype(dtype, order=order)
    np.save("a.npy", matrix)
    assert_array_equal(read_as_csr(spmm, "a.npy"), matrix.astype(np.float32), strict=True)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
@pytest.mark.parametrize("compressed", [False, True])
def test_scipy_archives_serve_as_csr_or_dense(spmm, layout, compressed):
    scipy.sparse.save_npz("a.npz", scipy.sparse.coo_array(MATRIX).asformat(layout), compressed)
    assert_array_equal(read_as_csr(spmm, "a.npz"), MATRIX)
    assert_array_equal(read_as_dense(spmm, "a.npz", len(MATRIX)), MATRIX)


def test_a_row_sparse_archive_is_read(spmm):
    ids = np.flatnonzero(MATRIX.any(axis=1))
    np.savez("a.npz", format="rsp", shape=MATRIX.shape, ids=ids, values=MATRIX[ids])
    assert_array_equal(read_as_csr(spmm, "a.npz"), MATRIX)


def test_an_array_named_format_does_not_make_an_archive_sparse(table):
    np.savez("weights.npz", table=table, format=3)
    run(PULL, ["weights.npz", "ids.npy"], ["values=v.npy"])
    assert_array_equal(np.load("v.npy"), table[[1, 3, 4]])


@pytest.mark.usefixtures("table")
def test_a_tar_archive_is_recognized():
    archive = shutil.make_archive("table", "gztar", base_dir="table.npy")
    assert "unpack it first" in run(PULL, [archive, "ids.npy"], status=1).stderr


@pytest.mark.parametrize("form", [np.array, scipy.sparse.coo_array])
def test_matrix_market_is_read_plain_or_gzipped(spmm, form):
    scipy.io.mmwrite("a.mtx", form(MATRIX))
    Path("a.mtx.gz").write_bytes(gzip.compress(Path("a.mtx").read_bytes()))
    assert_array_equal(read_as_csr(spmm, "a.mtx"), MATRIX)
    assert_array_equal(read_as_csr(spmm, "a.mtx.gz"), MATRIX)


@pytest.mark.parametrize(
    "name",
    [
        "data_float32_2x3_corder",
        "data_float32_2x3_forder",
        "data_int64_2x3_corder",
        "data_uint8_2x3_corder",
    ],
)
def test_arrays_from_an_older_numpy_are_read(spmm, shared_data, name):
    path = shared_data / "npy" / f"{name}.npy"
    assert_array_equal(read_as_dense(spmm, path, 2), np.load(path))


def test_int32_ids_are_widened(table):
    np.save("ids.npy", np.array([2, 0], np.int32))
    run(PULL, ["table.npy", "ids.npy"], ["values=v.npy"])
    assert_array_equal(np.load("v.npy"), table[[0, 2]])


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        (np.ones(2), "cannot use f64[2] for the argument 'ids', which is i64[?]"),
        (np.ones((2, 3), np.int64), "the rank must be 1, got 2"),
        (np.array([2**63], np.uint64), "does not fit i64"),
        (np.ones(2, np.complex64), "complex64 does not convert to i64"),
        (np.zeros(2, [("id", "i8")]), "record arrays are not supported"),
        (np.array([None]), "object arrays are not supported"),
    ],
)
@pytest.mark.usefixtures("table")
def test_an_unusable_array_is_named_with_the_cause(ids, message):
    np.save("ids.npy", ids)
    error = run(PULL, ["table.npy", "ids.npy"], status=1).stderr
    assert error.startswith("sluice: error: ids.npy: ")
    assert message in error


def test_indices_are_narrowed_for_a_program_that_takes_32_bits():
    argument = "%a: !graph.csr<?x?xf32>"
    source = SPMM.read_text().replace(argument, argument + " {graph.index_type = i32}")
    Path("narrow.mlir").write_text(source)
    np.save("a.npy", MATRIX)
    assert_array_equal(read_as_csr("narrow.mlir", "a.npy"), MATRIX)
    scipy.sparse.save_npz("a.npz", scipy.sparse.csr_array(([1.0], [2**31], [0, 1]), (1, 2**32)))
    error = run("narrow.mlir", ["a.npz", "identity.npy"], status=1).stderr
    assert "argument 'a' has 32-bit indices, which cannot hold 2147483648" in error
