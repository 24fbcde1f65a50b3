"""Runs one function both in NumPy and through sluice.jit."""

import copy

import numpy as np
import scipy.sparse
import scipy.special

import sluice


def move(x, device):
    """A copy, but for numbers and other things that are no arrays."""
    is_array = isinstance(x, np.ndarray | sluice.RowSparse) or scipy.sparse.issparse(x)
    if not is_array:
        return x
    return copy.deepcopy(x) if device == "cpu" else sluice.to_device(x, device)


def to_numpy(x):
    if isinstance(x, sluice.Csr):
        x = x.to_scipy()
    if scipy.sparse.issparse(x):
        return x.toarray()
    return x.numpy() if isinstance(x, sluice.Array | sluice.RowSparse) else np.asarray(x)


def differences(actual, expected, path=""):
    """In structure, type, shape and value."""
    if isinstance(expected, dict):
        assert list(actual) == list(expected)
        return [d for key in expected for d in differences(actual[key], expected[key], path + key)]
    if isinstance(expected, tuple | list):
        assert isinstance(actual, type(expected)), path
        pairs = enumerate(zip(actual, expected, strict=True))
        return [d for at, pair in pairs for d in differences(*pair, f"{path} #{at}")]
    if expected is None:
        return [] if actual is None else [f"{path}: {actual}"]
    actual, expected = to_numpy(actual), to_numpy(expected)
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return [f"{path}: {actual.dtype}{actual.shape}, not {expected.dtype}{expected.shape}"]
    tolerance = 200 * np.finfo(expected.dtype).eps if expected.dtype.kind in "fc" else 0
    tolerance = min(tolerance, 4e-3)
    if np.allclose(actual, expected, tolerance, tolerance, equal_nan=True):
        return []
    return [f"{path}: {actual.ravel()[:8]}, not {expected.ravel()[:8]}"]


def check(jitted, device, *args, reference=None):
    """Compares the results, and what becomes of the arguments."""
    ours, theirs = [move(x, device) for x in args], [move(x, "cpu") for x in args]
    with np.errstate(all="ignore"):
        expected = (reference or jitted.__wrapped__)(*theirs)
    found = differences(jitted(*ours), expected) + differences(ours, theirs, "argument")
    assert not found, "\n".join(found)


def of_lines(lines, *names, **options):
    """One function, so that there is one compile, that gives a dict of each line's value. A line
    of statements works on its own copy `y` of the first argument, and that is its value."""

    def function(*args):
        results = {}
        for line in filter(None, map(str.strip, lines.splitlines())):
            scope = {"np": np, "special": scipy.special, **dict(zip(names, args, strict=True))}
            try:
                code = compile(line, line, "eval")
            except SyntaxError:
                exec(compile(f"y = {names[0]}.copy(); {line}", line, "exec"), scope)
                code = "y"
            results[line] = eval(code, scope)
        return results

    return sluice.jit(function, **options)
