"""Runs a function on tracers, and gives the program that it wrote."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sluice._errors import ArgumentError, TraceError
from sluice._native import describe
from sluice._native.builder import BuildError, Value
from sluice._tracing import trees
from sluice._tracing.cells import Cell, Traced, cell_of
from sluice._tracing.host import HOST
from sluice._tracing.operands import DYNAMIC, array_of
from sluice._tracing.signature import Parameters
from sluice._tracing.trace import Location, Retrace, Trace, Unknown, Unknowns, active
from sluice._tracing.tracer import Tracer


class Staged(NamedTuple):
    source: str
    results: trees.Structure
    callbacks: dict[str, Callable[..., Any]]
    # What the trace took as constants, beyond the call's signature.
    fixed: Unknowns
    # Where the function first needed one of those, unless it was declared static.
    fixed_at: Location | None


def integer_of(unknown: Unknown, leaves: Sequence[Any]) -> int:
    position, axis = unknown
    leaf = leaves[position]
    if axis is None:
        return int(leaf)
    shape: Any = leaf.shape if hasattr(leaf, "shape") else describe(leaf)[2]
    return int(shape[axis])


class Stager:
    def __init__(
        self,
        parameters: Parameters,
        places: Mapping[str, int],
        structures: tuple[trees.Structure, ...],
        leaves: list[Any],
    ) -> None:
        self.parameters, self.places = parameters, places
        self.structures, self.leaves = structures, leaves
        function = parameters.function
        self.name = getattr(function, "__name__", "main").strip("<>")
        code = getattr(function, "__code__", None)
        file, line = (code.co_filename, code.co_firstlineno) if code else ("<unknown>", 1)
        self.location = Location(file, line, 1)
        # For each leaf, its parameter and its own name.
        self.names = [
            (parameter, name)
            for parameter, structure in zip(parameters.names, structures, strict=True)
            for name in trees.leaf_names(structure, parameter)
        ]
        self.kinds = [self._describe(position) for position in range(len(leaves))]

    def stage(self, fixed: Unknowns) -> Staged:
        fixed_at = None
        for position, (parameter, _) in enumerate(self.names):
            if parameter in self.parameters.static:
                fixed |= {(position, axis) for axis in range(len(self.kinds[position][2]))}
        while True:
            trace = Trace(self.name, self.location)
            token = active.set(trace)
            try:
                source, results = self._run(trace, fixed)
                if not trace.wanted:
                    return Staged(source, results, trace.callbacks, fixed, fixed_at)
            except (Retrace, Exception) as failure:
                if isinstance(failure, BuildError) and not trace.wanted:
                    located = TraceError(f"{trace.location}: {failure}")
                    raise located.with_traceback(failure.__traceback__) from None
                if not trace.wanted:
                    raise
            finally:
                active.reset(token)
            fixed, fixed_at = fixed | trace.wanted, fixed_at or trace.location

    def _run(self, trace: Trace, fixed: Unknowns) -> tuple[str, trees.Structure]:
        taken: set[str] = set()
        arguments = [self._declare(trace, at, fixed, taken) for at in range(len(self.leaves))]
        leaves: list[Any] = []
        results = trees.flatten(self.parameters.call(self.structures, arguments), leaves)
        for name, leaf in zip(trees.leaf_names(results, ""), leaves, strict=True):
            value, place = array_of(leaf), cell_of(leaf).place if isinstance(leaf, Traced) else 0
            name = name if name.isidentifier() else f"result{name}"
            trace.at(self.location).result(unique_name(name, taken), value, place)
        return trace.graph.source(), results

    def _describe(self, position: int) -> tuple[str, str, tuple[int | None, ...], str]:
        leaf = self.leaves[position]
        if isinstance(leaf, Traced):
            cell_of(leaf).check_alive()
        if isinstance(leaf, np.matrix):
            name = self.names[position][1]
            raise ArgumentError(f"'{name}': a matrix has other operators; pass np.asarray of it")
        if _is_number(leaf):
            zero = next(kind(0) for kind in (int, float, complex) if isinstance(leaf, kind))
            return "dense", Value(zero).dtype, (), "cpu"
        try:
            return describe(np.asarray(leaf) if isinstance(leaf, np.generic) else leaf)
        except ArgumentError as failure:
            parameter, name = self.names[position]
            raise ArgumentError(
                f"'{name}': {failure}. To trace for each value of it, use jit(static='{parameter}')"
            ) from None

    def _declare(self, trace: Trace, position: int, fixed: Unknowns, taken: set[str]) -> Any:
        leaf, (parameter, name) = self.leaves[position], self.names[position]
        storage, dtype, sizes, device = self.kinds[position]
        shape = []
        for axis, size in enumerate(sizes):
            if (position, axis) in fixed or size == 1:
                shape.append(size or integer_of((position, axis), self.leaves))
            else:
                shape.append(DYNAMIC)
                trace.unknowns.add((position, axis))
        is_pinned_table = device == "pinned" and any(kind[3] == "cuda" for kind in self.kinds)
        place = self.places.get(parameter, HOST if is_pinned_table else 0)
        value = trace.at(self.location).argument(
            unique_name(name, taken), storage, dtype, shape, _is_number(leaf), place
        )
        if (position, None) in fixed:
            return leaf
        cell = Cell(value, is_array=not _is_number(leaf) and not isinstance(leaf, np.generic))
        cell.argument = position
        cell.unknowns = frozenset([(position, None)] if isinstance(leaf, int) else [])
        trace.unknowns |= cell.unknowns
        return Tracer(cell)


def _is_number(x: object) -> bool:
    return isinstance(x, int | float | complex) and not isinstance(x, np.generic)


def unique_name(name: str, taken: set[str]) -> str:
    name = re.sub(r"\W", "_", name, flags=re.ASCII)
    while name in taken:
        name += "_"
    taken.add(name)
    return name
