"""Elementwise functions that are no ufuncs, and products."""

import math
import operator
from typing import Any

import numpy as np

from sluice._tracing.dispatch import implements
from sluice._tracing.functions.creation import arange, asarray, copy
from sluice._tracing.indexing import nonzero_columns
from sluice._tracing.operands import Operand, array_of, axis_in, kind_of, maybe, value_of
from sluice._tracing.trace import error, graph
from sluice._tracing.tracer import Tracer, wrap


@implements(np.where)
def where(condition: Operand, x: Operand = None, y: Operand = None) -> Any:
    if x is None and y is None:
        return tuple(map(wrap, nonzero_columns(array_of(condition))))
    truth = graph().cast(value_of(condition), "bool")
    return wrap(graph().where(truth, value_of(x), value_of(y)))


@implements(np.clip)
def clip(
    a: Operand,
    a_min: Operand = None,
    a_max: Operand = None,
    *,
    min: Operand = None,
    max: Operand = None,
) -> Tracer:
    low, high = a_min if min is None else min, a_max if max is None else max
    return wrap(graph().clip(array_of(a), maybe(low), maybe(high)))


@implements(np.round, np.around)
def round_(a: Operand, decimals: int = 0) -> Any:
    decimals = operator.index(decimals)
    scale = 10.0 ** abs(decimals)
    if kind_of(value_of(a)) not in ("float", "complex"):
        return (
            copy(a) if decimals >= 0 else (np.rint(a.astype(float) / scale) * scale).astype(a.dtype)
        )
    return np.rint(a * scale) / scale if decimals >= 0 else np.rint(a / scale) * scale


@implements(np.angle)
def angle(z: Operand) -> Tracer:
    return wrap(graph().unary("angle", array_of(z)))


@implements(np.isclose)
def isclose(
    a: Operand, b: Operand, rtol: Operand = 1e-5, atol: Operand = 1e-8, equal_nan: bool = False
) -> Any:
    b = (asarray(b) if isinstance(b, list | tuple) else b) * 1.0
    close = (abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b) | (a == b)
    return close | (np.isnan(a) & np.isnan(b)) if equal_nan else close


@implements(np.allclose)
def allclose(
    a: Operand, b: Operand, rtol: Operand = 1e-5, atol: Operand = 1e-8, equal_nan: bool = False
) -> Any:
    return isclose(a, b, rtol, atol, equal_nan).all()


@implements(np.nan_to_num)
def nan_to_num(
    x: Operand, *, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Any:
    kind = kind_of(value_of(x))
    if kind == "complex" or x.dtype.name == "bfloat16":
        raise error(f"numpy.nan_to_num of {x.dtype} is not supported")
    if kind != "float":
        return copy(x)
    most = float(np.finfo(x.dtype).max)
    high, low = most if posinf is None else posinf, -most if neginf is None else neginf
    finite = where(x == math.inf, high, where(x == -math.inf, low, x))
    return where(np.isnan(x), nan, finite).astype(x.dtype)


@implements(np.diff)
def diff(a: Operand, n: int = 1, axis: int = -1) -> Any:
    before = (slice(None),) * axis_in(axis, a.ndim)
    for _ in range(n):
        later, earlier = a[(*before, slice(1, None))], a[(*before, slice(-1))]
        a = later != earlier if a.dtype == bool else later - earlier
    return a


def _diagonals(m: Tracer) -> Any:
    return arange(m.shape[-1]) - arange(m.shape[-min(m.ndim, 2)])[:, None]


@implements(np.tril)
def tril(m: Operand, k: Operand = 0) -> Any:
    return where(_diagonals(m) <= k, m, False)


@implements(np.triu)
def triu(m: Operand, k: Operand = 0) -> Any:
    return where(_diagonals(m) >= k, m, False)


@implements(np.dot)
def dot(a: Operand, b: Operand) -> Any:
    a, b = asarray(a), asarray(b)
    if not a.ndim or not b.ndim:
        return a * b
    if b.ndim > 2 and a.ndim > 1:
        raise error("numpy.dot with a second operand of rank 3 or more is not supported; use @")
    return a @ b


@implements(np.outer)
def outer(a: Operand, b: Operand) -> Any:
    return asarray(a).ravel()[:, None] * asarray(b).ravel()
