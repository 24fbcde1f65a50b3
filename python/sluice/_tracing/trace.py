"""The trace that this thread is writing, and errors that point at the user's line."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypeAlias

from sluice._errors import TraceError
from sluice._native.builder import Graph, Value

if TYPE_CHECKING:
    from sluice._tracing.cells import Cell

# An integer that a call supplies: an argument's position, and an axis or None for its own value.
Unknown: TypeAlias = tuple[int, int | None]
Unknowns: TypeAlias = frozenset[Unknown]

_LIBRARIES = {"sluice", "numpy", "scipy", "contextlib"}


class Retrace(BaseException):
    """Unwinds a function that must be traced again. The user's handlers should not see it."""


class Location(NamedTuple):
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(eq=False)
class Scope:
    """A function's body, a branch or a loop body. Its arrays end with it."""

    trace: Trace
    is_open: bool = True
    # The arrays of outer scopes that were updated here, and what they held before.
    updated: dict[Cell, Value] = field(default_factory=dict)


class Trace:
    def __init__(self, name: str, location: Location, *, follows_stack: bool = True) -> None:
        """An importer sets the location of each op itself, where the tracer follows the stack."""
        self.graph = Graph(name, location.file, location.line)
        self.follows_stack = follows_stack
        self.location = location
        self.scope = Scope(self)
        self.callbacks: dict[str, Callable[..., Any]] = {}
        self.unknowns: set[Unknown] = set()
        self.wanted: Unknowns = frozenset()

    def at(self, location: Location) -> Graph:
        self.location = location
        self.graph.set_location(*location)
        return self.graph

    def fix(self, unknowns: Unknowns) -> NoReturn:
        """Starts again with these as constants. NumPy may swallow the exception, hence `wanted`."""
        self.wanted |= unknowns
        raise Retrace


active: ContextVar[Trace | None] = ContextVar("sluice_trace", default=None)


def user_location() -> Location:
    if (trace := active.get()) and not trace.follows_stack:
        return trace.location
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        frame = frame.f_back
    if not frame:
        return Location("<unknown>", 1, 1)
    positions = itertools.islice(frame.f_code.co_positions(), frame.f_lasti // 2, None)
    return Location(frame.f_code.co_filename, frame.f_lineno, (next(positions)[2] or 0) + 1)


def error(message: str) -> TraceError:
    return TraceError(f"{user_location()}: {message}")


def current() -> Trace:
    trace = active.get()
    if trace is None:
        raise error("this works only inside a function that sluice.jit is tracing")
    return trace


def graph() -> Graph:
    """The graph, set to give its next ops the user's current line."""
    return current().at(user_location())
