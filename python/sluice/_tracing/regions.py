"""The functions of a branch or a loop may update arrays from outside. Which ones is found by
tracing them, and once more whenever that turns up another."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from sluice._native.builder import Value
from sluice._tracing.cells import Cell
from sluice._tracing.trace import Location, Retrace, Scope, current, error, user_location

Result = TypeVar("Result")


class _Again(Retrace):
    pass


class Regions:
    """Those of one op. Updated arguments are states. Other updated arrays pass through the op as
    values, after the op's own."""

    def __init__(self) -> None:
        self.trace = current()
        self.location: Location = user_location()
        self.updated: list[Cell] = []
        self.callbacks = dict(self.trace.callbacks)

    def write(self, op: Callable[[], Result]) -> Result:
        while True:
            self.forget_callbacks()
            with contextlib.suppress(_Again):
                return op()

    def forget_callbacks(self) -> None:
        """Frees the names that a discarded pass took."""
        self.trace.callbacks = dict(self.callbacks)

    def again(self) -> None:
        raise _Again

    @contextlib.contextmanager
    def enter(self, carried: Sequence[Value] = (), refusal: str | None = None) -> Iterator[None]:
        """`refusal` names a function that can pass no values on."""
        outer, scope = self.trace.scope, Scope(self.trace)
        self.trace.scope = scope
        try:
            for cell, value in zip(self._locals(), carried, strict=False):
                scope.updated[cell] = cell.held
                cell.hold(value)
            for cell in self.updated:
                # An earlier round may have changed it, so views of it are out of date.
                cell.updates += 1
            entered = {cell: cell.updates for cell in scope.updated}
            yield
            changed = [cell for cell in scope.updated if cell.updates != entered.get(cell)]
            if refusal and not all(cell.is_state for cell in changed):
                raise error(f"{refusal} may update arguments in place, but no other arrays")
        finally:
            self.trace.scope, scope.is_open = outer, False
            for cell, held in scope.updated.items():
                cell.hold(held)
            self.trace.at(self.location)
        if found := [cell for cell in changed if cell not in self.updated]:
            self.updated += found
            self.again()

    def carried(self) -> list[Value]:
        return [cell.read() for cell in self._locals()]

    def split(self, values: list[Value]) -> tuple[list[Value], list[Value]]:
        own = len(values) - len(self._locals())
        return values[:own], values[own:]

    def finish(self, results: list[Value]) -> list[Value]:
        """Records the updates in the enclosing scope, and gives the op's own results."""
        own, carried = self.split(results)
        final = dict(zip(self._locals(), carried, strict=True))
        for cell in self.updated:
            value = final.get(cell, cell.held)
            cell.update(lambda _: value)  # noqa: B023
        return own

    def _locals(self) -> list[Cell]:
        return [cell for cell in self.updated if not cell.is_state]
