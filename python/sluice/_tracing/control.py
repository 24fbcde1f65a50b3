"""Branches and loops that the device decides."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from sluice._native.builder import Value
from sluice._tracing import trees
from sluice._tracing.cells import Cell, Traced
from sluice._tracing.operands import Operand, Size, describe, size_of, value_of
from sluice._tracing.regions import Regions
from sluice._tracing.trace import error, graph
from sluice._tracing.tracer import Tracer, weak, wrap

_REPLACED = "the loop returns another array in its place; return this one, or update a copy"


def cond(
    condition: Operand,
    if_true: Callable[..., Any],
    if_false: Callable[..., Any] | None = None,
    *operands: Any,
) -> Any:
    """`if_true(*operands) if condition else if_false(*operands)`, decided on the device.

    The two must return the same structure. They may update arrays in place.
    """
    if_false = if_false or (lambda *_: None)
    if not isinstance(condition, Traced):
        return (if_true if condition else if_false)(*operands)
    regions, flag = Regions(), _truth_of(condition)
    structures: list[trees.Structure] = []

    def trace_branch(function: Callable[..., Any]) -> list[Value]:
        leaves: list[Any] = []
        with regions.enter():
            structures.append(trees.flatten(function(*operands), leaves))
            _check_structure(structures[0], structures[-1], "the branches return")
            return [*map(value_of, leaves), *regions.carried()]

    branches = [functools.partial(trace_branch, function) for function in (if_true, if_false)]
    results = regions.write(lambda: graph().cond(flag, *branches))
    return trees.rebuild(structures[0], map(weak, regions.finish(results)))


def while_loop(
    condition: Callable[[Any], Operand], body: Callable[[Any], Any], carry: Any = None
) -> Any:
    """`while condition(carry): carry = body(carry)`, on the device. Returns the last carry.

    `carry` is an array, a number, None, or tuples, lists and dicts of them. `body` may update
    arrays in place.
    """
    loop = _Loop(carry)

    def trace_condition(values: list[Value]) -> Value:
        own, carried = loop.regions.split(values)
        with loop.regions.enter(carried, refusal="a loop's condition"):
            return _truth_of(condition(loop.carry(own, _REPLACED)))

    trace_body = functools.partial(loop.trace_body, body)
    return loop.write(lambda initial: graph().while_loop(initial, trace_condition, trace_body))


def fori_loop(start: Size, stop: Size, body: Callable[[Any, Any], Any], carry: Any = None) -> Any:
    """`for i in range(start, stop): carry = body(i, carry)`. All else is as for `while_loop`."""
    loop, first, end = _Loop(carry), size_of(start), size_of(stop)

    def trace_body(i: Value, values: list[Value]) -> list[Value]:
        return loop.trace_body(lambda carry: body(weak(i, frozenset()), carry), values)

    return loop.write(lambda initial: graph().for_loop(first, end, initial, trace_body))


class _Loop:
    """An array that the body hands back as it came is not carried: it is the same array
    throughout, as in Python, so updates reach it in place and nothing copies it."""

    def __init__(self, carry: Any) -> None:
        self.regions = Regions()
        leaves: list[Any] = []
        self.structure = trees.flatten(carry, leaves)
        self.leaves = [wrap(value_of(x)) if isinstance(x, np.ndarray) else x for x in leaves]
        self.moving = [at for at, x in enumerate(self.leaves) if not isinstance(x, Traced)]

    def write(self, op: Callable[[list[Value]], list[Value]]) -> Any:
        def attempt() -> list[Value]:
            return op([*(value_of(self.leaves[at]) for at in self.moving), *self.regions.carried()])

        return self.carry(self.regions.finish(self.regions.write(attempt)), None)

    def carry(self, values: list[Value], refusal: str | None) -> Any:
        leaves = list(self.leaves)
        for at, value in zip(self.moving, values, strict=True):
            leaves[at] = Tracer(Cell(value, refusal=refusal))
        return trees.rebuild(self.structure, iter(leaves))

    def trace_body(self, body: Callable[[Any], Any], values: list[Value]) -> list[Value]:
        # The builder may ask for the body several times, and then asks for the condition.
        self.regions.forget_callbacks()
        own, carried = self.regions.split(values)
        leaves: list[Any] = []
        with self.regions.enter(carried):
            structure = trees.flatten(body(self.carry(own, _REPLACED)), leaves)
            _check_structure(self.structure, structure, "the loop starts with and its body returns")
            replaced = [at for at, x in enumerate(leaves) if x is not self.leaves[at]]
            if found := [at for at in replaced if at not in self.moving]:
                self.moving += found
                self.regions.again()
            return [*(value_of(leaves[at]) for at in self.moving), *self.regions.carried()]


def _truth_of(condition: Operand) -> Value:
    value = value_of(condition)
    if any(size != 1 for size in value.shape):
        raise error(f"a condition must be one value, got {describe(value)}; use any() or all()")
    return graph().cast(graph().reshape(value, []) if value.shape else value, "bool")


def _check_structure(first: trees.Structure, second: trees.Structure, subject: str) -> None:
    if first != second:
        sketches = f"{trees.sketch(first)} and {trees.sketch(second)}"
        raise error(f"{subject} different structures: {sketches}")
