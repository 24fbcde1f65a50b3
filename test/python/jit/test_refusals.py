import operator
import re

import numpy as np
import pytest

import sluice

X = np.ones((3, 4), np.float32)

REFUSED = {
    "np.median(x)": "numpy.median is not supported",
    "np.nextafter(x, 1)": "the ufunc 'nextafter' is not supported",
    "np.add.reduceat(x, [0])": "add.reduceat is not supported",
    "x.sum(where=x > 0)": "the keyword 'where' of numpy.sum is not supported",
    "np.exp(x, where=True)": "the keyword 'where' of the ufunc 'exp' is not supported",
    "np.sum(x, 0, None, x[0])": "numpy.sum: too many positional arguments",
    "x.reshape(-1, order='F')": "the keyword 'order' of numpy.reshape",
    "np.pad(x, 1, 'edge')": "the mode 'edge' of numpy.pad",
    "np.linalg.norm(x, 2)": "ord=2 over 2 axes is not supported",
    "x.astype(np.int16)": "'int16' is not supported",
    "x.sum(2)": "axis 2 is out of range for an array of rank 2",
    "x.reshape(2, 6) + np.ones(3)": "could not be broadcast together",
    "x[0, 0, 0]": "too many indices for float32[?, ?]",
    "x[..., ...]": "only one ellipsis",
    "x[x]": "an index array must hold integers or be a mask",
    "x[1.0]": "expected an integer, got float64[]",
    "x + object()": "expected an array or a number, got object",
    "x + 2**64": "does not fit in int64",
    "1 if x.sum() > 0 else 2": "Use sluice.cond",
    "1 if lr > 0 else 2": "jit(static=...)",
    "len(x[x > 0])": "len() needs the value",
    "list(x[x > 0])": "known only at run time",
    "x[x > 0].squeeze()": "squeeze() with no axis needs",
    "float(x[0, 0])": "float() needs the value",
    "np.asarray(x)": "cannot make a NumPy array",
    "X[x.argmax(0)]": "sluice.asarray(table)[ids]",
    "X += x": "cannot update a ndarray with traced values",
    "sluice.asarray(X)[0] = 1": "it is a constant",
    "sluice.jit(lambda y: y.fill(0))(X)": "it is a constant",
    "x.T.reshape(-1)[0] = 1": "NumPy may or may not copy",
    "y = x.T.ravel(); x += 1; y + 1": "the source of this array has been updated",
    "np.broadcast_to(x, (2, *x.shape))[0] = 1": "it is broadcast",
    "x.sum()[...] = 1": "it is a scalar",
    "sluice.sparse.to_csr(x).data[0] = 1": "it is a part of a sparse array",
    "y = x.astype(int); y += 0.5": "cannot store float64 in int64",
    "sluice.optim.sgd(x + 1, x, lr)": "the weights must be an argument",
    "sluice.cond(x > 0, lambda: 1, lambda: 2)": "a condition must be one value",
    "sluice.cond(lr, lambda: (x, x), lambda: x)": "structures: (array, array) and array",
    "y = []; sluice.cond(lr, lambda: y.append(x + 1)); -y[0]": "made in a branch or a loop",
    "sluice.fori_loop(0, 2, lambda i, y: y.fill(1) or y * 2, x)": "returns another array",
    "y = +x; sluice.while_loop(lambda _: y.fill(1) or lr, lambda _: None)": "but no other arrays",
    "sluice.transfer(x, 8)": "a place is 'host' or a device from 0 to 7",
}


@pytest.mark.parametrize("line", REFUSED)
def test_a_refusal_names_its_cause_and_its_line(line):
    code = compile(f"\n{line}", "user.py", "exec")
    function = sluice.jit(lambda x, lr: exec(code, {**globals(), "x": x, "lr": lr}))
    with pytest.raises(sluice.TraceError, match=rf"^user.py:2:\d+: .*{re.escape(REFUSED[line])}"):
        function(X.copy(), 0.5)


def test_a_leaked_tracer_is_refused_and_the_function_still_works():
    leaked = []
    function = sluice.jit(lambda x: leaked.append(x) or x + 1)
    assert function(X).numpy().sum() == 24
    with pytest.raises(sluice.TraceError, match="belongs to another trace"):
        leaked[0] + 1
    with pytest.raises(sluice.TraceError, match="belongs to another trace"):
        sluice.jit(lambda x: x + leaked[0])(X)
    with pytest.raises(sluice.TraceError, match="belongs to another trace"):
        function(leaked[0])
    with pytest.raises(sluice.TraceError, match="only inside a function"):
        sluice.zeros(3)


def test_bad_options_and_arguments():
    def function(x, mode=None):
        return x

    with pytest.raises(TypeError, match="'statics'"):
        sluice.jit(function, statics="x")
    with pytest.raises(TypeError, match="takes a function"):
        sluice.jit("x")
    with pytest.raises(sluice.ArgumentError, match="static names 'y'"):
        sluice.jit(function, static="y")
    with pytest.raises(sluice.ArgumentError, match="cannot be called 'stream'"):
        sluice.jit(lambda stream: stream)
    with pytest.raises(TypeError, match="multiple values for argument 'x'"):
        sluice.jit(function)(X, x=X)
    with pytest.raises(sluice.ArgumentError, match=r"jit\(static='mode'\)"):
        sluice.jit(function)(X, object())
    with pytest.raises(sluice.ArgumentError, match="must be hashable"):
        sluice.jit(function, static="mode")(X, set())


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_matrix_does_not_pass_for_an_array():
    square = sluice.jit(lambda x: x * x)
    square(X)
    with pytest.raises(sluice.ArgumentError, match="'x': a matrix has other operators"):
        square(np.matrix(X))


def test_a_negative_power_of_an_integer_fails_the_step():
    powers = sluice.jit(
        lambda x, y: (x**y, sluice.fori_loop(0, 1, lambda i, _: 2 ** (i - x[0]), 0))
    )
    assert powers(np.array([-1, 2]), np.array([3, 2]))[0].numpy().tolist() == [-1, 4]
    for x, y in ([-1, 2], [3, -2]), ([1, 2], [3, 2]):
        with pytest.raises(sluice.CheckError, match="power must not be negative"):
            powers(np.array(x), np.array(y))


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_a_row_sparse_update_must_have_as_many_rows(dtype):
    rows = sluice.RowSparse(np.array([0, 1]), np.ones((2, 4), dtype), 5)
    with pytest.raises(sluice.ArgumentError, match=r"sizes must be equal|as many rows"):
        sluice.jit(operator.iadd)(X.astype(dtype), rows)


def test_a_compile_error_points_at_the_python_line():
    @sluice.jit(max_host_syncs=0)
    def unbounded(counts):
        return np.repeat(counts, counts)

    line = unbounded.__wrapped__.__code__.co_firstlineno + 2
    with pytest.raises(sluice.CompileError, match=f"test_refusals.py:{line}:16"):
        unbounded(np.arange(3))
