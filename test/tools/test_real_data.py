"""The examples on public data sets, against SciPy."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

from support.commands import LOGISTIC, run

REAL_MATRICES = [
    "LFAT5_hypersparse",
    "bcsstk13",
    "cora",
    "empty",
    "full_symmetric",
    "karate",
    "lp_afiro",
    "matrix_array_integer_general",
    "netscience",
    "nist_ex1_more_freeformat",
    "pubmed",
    "skew_fp64",
    "west0067",
    "windows_lineendings_nist_ex1_more_freeformat",
    "zenios",
]


def test_logistic_regression_learns_the_mushrooms(shared_data, device):
    data = shared_data / "mushroom"
    inputs = [data / "w0.npy", data / "train.npz", data / "train_labels.npy"]
    run(LOGISTIC, inputs, ["w=w.npy"], "--steps", 1000, device=device)

    w = np.load("w.npy")
    assert_allclose(w, np.load(data / "w1000.npy"), rtol=0, atol=1e-4)
    predicted = scipy.io.mmread(data / "test.mtx") @ w > 0
    assert np.sum(predicted == np.load(data / "test_labels.npy")) == 1582


def multiply(spmm, path, b, device):
    np.save("b.npy", b)
    run(spmm, [f"a={path}", "b=b.npy"], ["product.npy"], device=device)
    return np.load("product.npy")


@pytest.mark.parametrize("name", REAL_MATRICES)
def test_spmm_agrees_with_scipy(spmm, shared_data, device, name):
    path = shared_data / "mtx" / f"{name}.mtx"
    a = scipy.sparse.csr_array(scipy.io.mmread(path), dtype=np.float64)
    b = np.random.default_rng(0).standard_normal((a.shape[1], 7), np.float32)

    product, expected = multiply(spmm, path, b, device), a @ b

    assert product.shape == expected.shape
    finite = np.isfinite(expected)
    assert_array_equal(product[~finite], expected[~finite])
    # Terms may cancel, so rounding follows their magnitudes and not that of their sum.
    bound = 1e-5 * (abs(a) @ abs(b))
    assert np.all(abs(product[finite] - expected[finite]) <= bound[finite])


def test_the_order_of_entries_does_not_matter(spmm, shared_data, device):
    b = np.random.default_rng(0).standard_normal((67, 7), np.float32)
    assert_array_equal(
        multiply(spmm, shared_data / "mtx" / "west0067_jumbled.mtx", b, device),
        multiply(spmm, shared_data / "mtx" / "west0067.mtx", b, device),
    )


def test_a_complex_matrix_is_refused_for_a_real_argument(spmm, shared_data):
    path = shared_data / "mtx" / "matrix_coordinate_complex_hermitian.mtx"
    error = run(spmm, [path, path], status=1).stderr
    assert error.startswith(f"sluice: error: {path}: ")
    assert "complex128 does not convert to f32" in error


def test_a_hermitian_matrix_agrees_with_scipy(shared_data):
    path, kind = (
        shared_data / "mtx" / "matrix_coordinate_complex_hermitian.mtx",
        "tensor<?x?xcomplex<f64>>",
    )
    Path("echo.mlir").write_text(f"func.func @f(%x: {kind}) -> {kind} {{ return %x : {kind} }}")
    run("echo.mlir", [path], ["x.npy"])
    assert_array_equal(np.load("x.npy"), scipy.io.mmread(path).toarray())
