"""Random numbers that are fresh in each step, inside `sluice.jit`.

A generator is an argument of two int64: a seed, and an offset that each draw advances in place. The
same generator gives the same numbers on every device. See docs/ops.md for each op.
"""

import numpy as np

from sluice._native.builder import Value
from sluice._tracing.cells import state_of
from sluice._tracing.operands import (
    DTypeLike,
    Operand,
    Shape,
    Size,
    array_of,
    describe,
    dtype_name,
    maybe,
    shape_of,
    size_of,
    value_of,
)
from sluice._tracing.trace import error, graph
from sluice._tracing.tracer import Tracer, wrap

__all__ = ["bernoulli", "multinomial", "normal", "uniform"]


def uniform(generator: Operand, shape: Shape = (), dtype: DTypeLike = np.float32) -> Tracer:
    """Numbers in [0, 1)."""
    return wrap(graph().uniform(_state(generator), shape_of(shape), dtype_name(dtype)))


def normal(
    generator: Operand,
    shape: Shape = None,
    dtype: DTypeLike = np.float32,
    *,
    loc: Operand = None,
    scale: Operand = None,
) -> Tracer:
    """`loc + scale * z`, by default in the shape of those two."""
    options = maybe(loc), maybe(scale), _maybe_shape(shape), dtype_name(dtype)
    return wrap(graph().normal(_state(generator), *options))


def bernoulli(
    generator: Operand,
    shape: Shape = None,
    dtype: DTypeLike = bool,
    *,
    prob: Operand = None,
    logit: Operand = None,
) -> Tracer:
    """Zeros and ones, by default in the shape of `prob` or `logit`."""
    if (prob is None) == (logit is None):
        raise error("bernoulli takes either prob or logit")
    parameter = value_of(logit if prob is None else prob)
    options = _maybe_shape(shape), dtype_name(dtype), prob is None
    return wrap(graph().bernoulli(_state(generator), parameter, *options))


def multinomial(generator: Operand, n: Size, pvals: Operand, shape: Shape = ()) -> Tracer:
    """How many of `n` trials fall in each class, along a new last axis, as in NumPy."""
    return wrap(
        graph().multinomial(_state(generator), size_of(n), array_of(pvals), shape_of(shape))
    )


def _state(generator: Operand) -> Value:
    state = state_of(generator, "a generator")
    # The op takes only a static size, and asking for the length makes it one.
    if generator.ndim != 1 or len(generator) != 2:
        raise error(f"a generator is a seed and an offset, got {describe(state)}")
    return state


def _maybe_shape(shape: Shape) -> list[Value] | None:
    return None if shape is None else shape_of(shape)
