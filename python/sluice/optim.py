"""Optimizer steps, inside `sluice.jit`. They update arguments in place, and touch only the stored
rows of a row-sparse gradient. See docs/ops.md for each op."""

from typing import Any

from sluice._tracing.cells import state_of
from sluice._tracing.operands import Operand, array_of, maybe, value_of
from sluice._tracing.trace import error, graph

__all__ = ["adamw", "sgd"]


def sgd(weights: Operand, gradient: Operand, lr: Operand) -> None:
    """`weights -= lr * gradient`."""
    step = array_of(gradient), value_of(lr)
    graph().sgd(state_of(weights, "the weights"), *step)


def adamw(
    weights: Operand,
    gradient: Operand,
    m: Operand,
    v: Operand,
    *,
    lr: Operand = 1.0,
    eta: Operand = 1.0,
    decay: Operand = 0.0,
    beta1: Operand = 0.9,
    beta2: Operand = 0.999,
    epsilon: Operand = 1e-8,
    scale: Operand = 1.0,
    clip: Operand = None,
    master: Operand = None,
) -> None:
    """`weights -= eta * (lr * m / (sqrt(v) + epsilon) + decay * weights)`, with new moments.

    The gradient is multiplied by `scale`, and nothing changes if that is zero or not finite. There
    is no bias correction. 16-bit weights need a `master` in float32. For several tensors, give
    lists; `lr`, `eta` and `decay` may then be lists too.
    """
    count = len(weights) if isinstance(weights, list | tuple) else 1

    def each(given: Any) -> list[Any]:
        entries = list(given) if isinstance(given, list | tuple) else [given] * count
        if len(entries) != count:
            raise error(f"adamw has {count} weights, but a list of {len(entries)} beside them")
        return entries

    gradients = map(array_of, each(gradient))
    rates = [[*map(value_of, each(rate))] for rate in (lr, eta, decay)]
    shared = value_of(scale), value_of(beta1), value_of(beta2), value_of(epsilon), maybe(clip)
    groups = zip(
        [state_of(one, "the weights") for one in each(weights)],
        gradients,
        [state_of(one, "m") for one in each(m)],
        [state_of(one, "v") for one in each(v)],
        [None if one is None else state_of(one, "master") for one in each(master)],
        *rates,
        strict=True,
    )
    graph().adamw(list(groups), *shared)
