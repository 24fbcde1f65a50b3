import ml_dtypes
import numpy as np
import pytest

import sluice
from support.tracing import check, of_lines


def test_operators_and_promotion(device, rng):
    function = of_lines(
        """
        x + 1, 2 - x, x * lr, x / i, -x, +x, abs(x), x**2, 2**x, x // 0.3, x % 0.3
        i + 1.5, i * n, i / 2, i // 3, i % -3, i**2
        divmod(i, 4), ~i, i & 6, 1 | i, i ^ n, i << 2, i >> 1
        x < 0, x <= i, 0 > x, x >= lr, i == 2, i != n, b & (x > 0), ~b, b + b, b * 2, b * x
        x * np.float64(2), np.float32(2) * i, np.arange(4) + x, x + [1, 2, 3, 4], x * 1j
        lr * n, n // 2, n / 2, (n > 0) + (n > 1), x * (lr * n), x * np.sqrt(n), x / x.shape[0]
        x.astype(np.float16) * lr, i.astype(np.int8) + 1
        (i * i).astype("uint8") + n, x.astype(bool)
        x.astype(np.result_type(x, lr)), x.astype(np.result_type(x, i))
        x @ x.T, x @ x[0], x[:, 0] @ x, x[0] @ x[1]
        np.dot(x, x.T), np.outer(x[0], i), x[None] @ x.T
        x - x.mean(0), x - x.max(1, keepdims=True), x[:, None] * x, x - x[:, :1], x[-1:] * x
        """,
        *["x", "i", "b", "lr", "n"],
    )
    for rows, lr in (3, 0.25), (7, -1.5):
        x = rng.standard_normal((rows, 4), np.float32)
        check(function, device, x, rng.integers(-9, 9, 4, np.int32), x > 0.3, lr, 3)


def test_elementwise_functions(device, rng):
    function = of_lines(
        """
        np.exp(x), np.log(x), np.sqrt(i), np.tanh(x), np.arctan2(x, 2), np.rint(x), np.sign(x)
        np.isnan(x), np.isfinite(x), np.logical_xor(x, i), np.maximum(x, 0), np.fmin(x, 0)
        special.expit(x), special.erf(x), np.logaddexp(0, x), np.fabs(i), np.rint(i), np.deg2rad(x)
        np.float_power(x, 2), np.add(i, i, dtype=np.float32), np.subtract.outer(x[0], i[0])
        np.where(x > 0, x, 0), np.where(i, 1.0, 2), np.clip(x, -1, 1), x.clip(max=0), i.clip(0.5, 2)
        np.round(x, 1), x.round(), np.round(i * 7, -1)
        np.nan_to_num(x), np.diff(x), np.diff(i, 2, 0)
        np.isclose(x, x + 1e-7), np.allclose(i, i), np.tril(x), np.triu(i, 1)
        np.isclose(i, [0, 1, 2, 3, 4])
        (z := i + 2j).real, z.imag, z.conj(), abs(z), np.angle(z), x.real, x.imag
        """,
        *["x", "i"],
    )
    x = rng.standard_normal((4, 5), np.float32)
    x[1, :3] = np.nan, np.inf, -np.inf
    check(function, device, x, rng.integers(0, 5, (4, 5)))


def test_bfloat16(device):
    constant = np.array([0.5, 3], ml_dtypes.bfloat16)
    function = sluice.jit(lambda x: (x * constant + np.ones_like(x)).astype(x.dtype))
    check(function, device, np.array([[1, 2], [-4, 8]], ml_dtypes.bfloat16))


def test_reductions(device, rng):
    function = of_lines(
        """
        x.sum(), x.sum(1), x.sum((0, -1), keepdims=True), i.sum(), (i > 0).sum(0), i.prod(1)
        x.mean(), i.mean(0), i.sum(dtype=np.int32), x.sum(0, np.float64), np.sum(x, out=None)
        x.max(), np.amin(i, 1), x.max(2, initial=1)
        x[x > 99].min(initial=5), x.argmax(), i.argmin(1)
        (x > 0).any(1), np.all(i), np.count_nonzero(i, axis=0), x.var(), i.std(1, ddof=1)
        np.linalg.norm(x), np.linalg.norm(i, "fro"), np.linalg.norm(x, axis=1, keepdims=True)
        [np.linalg.norm(x, order, 2) for order in (0, 1, 3, np.inf, -np.inf)]
        np.cumsum(x), i.cumsum(1), np.add.reduce(x), np.maximum.reduce(i, 1), np.add.accumulate(i)
        """,
        *["x", "i"],
    )
    x = rng.standard_normal((3, 4, 5), np.float32)
    check(function, device, x, rng.integers(-3, 4, (6, 4), np.int32))


def test_layout_and_new_arrays(device, rng):
    function = of_lines(
        """
        x.shape, x.size, x.ndim, np.shape(x), np.size(x, 1)
        x.reshape(-1, x.shape[2]), x.T.flatten()
        x.transpose(1, 0, 2), x.mT, np.moveaxis(x, 0, -1), x.swapaxes(0, 1), np.flip(x, 1)
        np.expand_dims(x, (0, -1)), x[None].squeeze(0), np.broadcast_to(x[0], (2, *x.shape[1:]))
        np.concatenate([x, x + 1], 1), np.stack([x, x], -1)
        np.append(x, 1), np.vstack([x[0], x[0, 0]])
        np.hstack([x[0], x[1]]), np.column_stack([x[0, 0], x[0].T])
        np.split(x, 2, 1), np.split(x, [1])
        np.pad(x, 1), np.pad(x[0], ((1, 0), (0, 2)), constant_values=7), np.tile(x[0, 0], (2, 3))
        np.repeat(x, 2, 1), np.roll(x, 2), np.roll(x, -1, 1), np.array([x.max(), x.min()], like=x)
        np.zeros_like(x), np.ones_like(x, int), np.full_like(x, 2.5, shape=(2, x.shape[0]))
        np.arange(x.shape[1], like=x), np.zeros(3, like=x), np.full((2, 2), x.sum(), like=x)
        """,
        "x",
    )
    for shape in (2, 4, 3), (3, 2, 5):
        check(function, device, rng.standard_normal(shape, np.float32))


def test_sorting_and_searching(device, rng):
    function = of_lines(
        """
        np.sort(x), np.sort(i, None), i.argsort(0, kind="stable")
        np.searchsorted(np.sort(i[0]), x, "right")
        np.unique(i), np.unique(i, True, True, True), np.unique(i % 2, return_inverse=True, axis=0)
        np.unique(x), np.unique(x, True, True, True), np.unique(x, equal_nan=False)
        np.nonzero(i), np.where(i > 2), np.flatnonzero(i)
        np.argwhere(i), np.isin(i, i[0]), np.isin(x, x)
        np.take(x, i), x.take(i[0] - 9, 1, mode="wrap"), np.take_along_axis(x, i, 1)
        np.bincount(i[0]), np.bincount(i.ravel(), x.ravel(), 9), np.repeat(x[0], i[0])
        """,
        *["x", "i"],
    )
    x, i = rng.integers(0, 4, (4, 6)).astype(np.float32), rng.integers(0, 5, (4, 6))
    check(function, device, x, i)
    x[0, 2] = x[2, 1] = x[3, 3] = np.nan
    check(function, device, x, i)


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_fourier_transforms(device, rng, dtype):
    function = of_lines(
        """
        np.fft.fft(x), np.fft.ifft(x, 4, 0), np.fft.rfft(x, 9, norm="ortho"), np.fft.irfft(x, 7)
        np.fft.rfft2(x), np.fft.irfftn(x, (3, 6), (0, 1))
        """,
        "x",
    )
    check(function, device, rng.integers(-2, 3, (5, 6)).astype(dtype))
