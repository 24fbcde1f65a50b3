"""NumPy's arrays have identity and views, and the builder's values have neither. A cell holds the
value that an array has at this point of the trace."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from sluice._native.builder import Value
from sluice._tracing.trace import Unknowns, active, current, error, graph

# Takes a dense value and gives the new one, or takes a state, changes it and gives it back.
Change: TypeAlias = Callable[[Value], Value]


class Cell:
    def __init__(self, value: Value, *, refusal: str | None = None, is_array: bool = False) -> None:
        """`refusal` says why it cannot be updated. Rank 0 makes a scalar, unless `is_array`."""
        self.scope = current().scope
        # Updates change no type or size, so this answers all questions about them.
        self.first = self.held = value
        self.is_scalar = not value.shape and not is_array
        if self.is_scalar:
            refusal = "it is a scalar"
        elif value.storage in ("csr", "row_sparse"):
            refusal = "it is sparse; write `a = a * b` rather than `a *= b`"
        self.refusal = refusal
        self.updates = 0
        self.is_packed = True
        # Its position among the program's arguments.
        self.argument: int | None = None
        # For a size or a Python number, what it follows from, if that is known.
        self.unknowns: Unknowns | None = None
        # Where `sluice.transfer` put it.
        self.place = 0

    @property
    def version(self) -> int:
        return self.updates

    @property
    def is_state(self) -> bool:
        return self.held.storage == "state"

    def check_alive(self) -> None:
        if self.scope.trace is not active.get():
            raise error("this traced array belongs to another trace or thread; return it instead")
        if not self.scope.is_open:
            raise error("this traced array was made in a branch or a loop; return it from there")

    def read(self) -> Value:
        self.check_alive()
        return graph().read(self.held) if self.is_state else self.held

    def update(self, change: Change) -> None:
        self._check_writable()
        if self.argument is not None and not self.is_state:
            self.held = graph().state(self.held)
        changed = change(self.held)
        scope = current().scope
        if scope is not self.scope:
            scope.updated.setdefault(self, self.held)
        self.hold(changed)

    def assign(self, value: Value) -> None:
        self.update(lambda target: graph().slice_assign(target, [], value))

    def hold(self, value: Value) -> None:
        if not self.is_state:
            self.held = value
        self.updates += 1

    def _check_writable(self) -> None:
        self.check_alive()
        if self.refusal:
            raise error(f"cannot update this array in place: {self.refusal}")


class View(Cell):
    """Follows the updates of its base through `get`, and passes its own on through `put`."""

    def __init__(
        self,
        base: Cell,
        get: Callable[[Value], Value],
        put: Callable[[Value, Value], Value],
        *,
        is_packed: bool,
        key: object = None,
    ) -> None:
        super().__init__(get(base.read()), is_array=True)
        self.base, self.get, self.put, self.key = base, get, put, key
        self.is_packed = is_packed and base.is_packed
        self.first_version = base.version

    @property
    def version(self) -> int:
        return self.base.version

    def read(self) -> Value:
        self.check_alive()
        return self.first if self.version == self.first_version else self.get(self.base.read())

    def update(self, change: Change) -> None:
        self._check_writable()
        changed = change(self.read())
        self.base.update(lambda target: self.put(target, changed))


class Traced:
    """The part of `Tracer` that the modules below it need."""

    def __init__(self, cell: Cell) -> None:
        self._cell = cell


def cell_of(x: Traced) -> Cell:
    x._cell.check_alive()
    return x._cell


def target_of(x: object) -> Cell:
    """The cell of an array that is about to be updated."""
    if not isinstance(x, Traced):
        raise error(
            f"cannot update a {type(x).__name__} with traced values; pass it as an argument, or"
            " make it with sluice.zeros or np.zeros_like"
        )
    return cell_of(x)


def state_of(x: object, role: str) -> Value:
    """For an op that changes a whole argument in place."""
    cell = target_of(x)
    if cell.argument is None and not cell.is_state:
        raise error(f"{role} must be an argument of the function, since it is updated in place")
    cell.update(lambda state: state)
    return cell.held
