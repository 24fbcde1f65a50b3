"""The decorator, and its cache of programs."""

from __future__ import annotations

import functools
import os
import threading
import types
import warnings
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, NamedTuple, Unpack, overload

import numpy as np

from sluice._compile import Options, check_names, compile
from sluice._errors import ArgumentError
from sluice._native import signature
from sluice._program import Program
from sluice._tracing import trees
from sluice._tracing.functions.creation import asarray
from sluice._tracing.host import Place, place_number
from sluice._tracing.signature import Parameters
from sluice._tracing.staging import Stager, integer_of
from sluice._tracing.trace import Location, Unknowns, active, error

# How many programs for different sizes it takes to deserve a warning.
_MANY = 8


class _JitOptions(Options, total=False):
    static: str | Collection[str]
    place: Mapping[str, Place] | None


class _Compiled(NamedTuple):
    program: Program
    source: str
    # Gives what the program returns the function's structure. None if it has that already.
    arrange: Callable[[Any], Any] | None


@dataclass
class _Family:
    """The programs for one signature. They differ in the integers that their traces fixed."""

    fixed: Unknowns = frozenset()
    fixed_at: Location | None = None
    members: dict[Hashable, _Compiled] = field(default_factory=dict)

    def find(self, leaves: Sequence[Any]) -> _Compiled | None:
        fixed = self.fixed
        return self.members.get(fixed and _key(fixed, leaves))

    def add(self, fixed: Unknowns, leaves: Sequence[Any], compiled: _Compiled) -> None:
        self.members[fixed and _key(fixed, leaves)] = compiled
        self.fixed = fixed


def _key(fixed: Unknowns, leaves: Sequence[Any]) -> Hashable:
    return fixed, *[integer_of(unknown, leaves) for unknown in fixed]


class _Shortcut:
    """The families for arguments of given types, if none is nested. It spares the walk of trees."""

    def __init__(self, structures: Sequence[trees.Structure]) -> None:
        self.is_leaf = [structure is None for structure in structures]
        self.is_fixed = [not is_leaf for is_leaf in self.is_leaf] if any(structures) else None
        self.families: dict[Hashable, _Family] = {}

    @staticmethod
    def serves(structure: trees.Structure) -> bool:
        return structure is None or (isinstance(structure, trees.Fixed) and not structure.spelling)

    def split(self, entries: tuple[Any, ...]) -> tuple[Sequence[Any], Hashable]:
        if self.is_fixed is None:
            return entries, signature(entries)
        leaves = (*compress(entries, self.is_leaf),)
        return leaves, (signature(leaves), *compress(entries, self.is_fixed))


class Jitted:
    """What `sluice.jit` returns. Any number of threads may call it at once."""

    def __init__(
        self,
        function: Callable[..., Any],
        static: Collection[str],
        places: Mapping[str, Place],
        options: Options,
    ) -> None:
        functools.update_wrapper(self, function, updated=())
        self._options = options
        self._parameters = Parameters(function, static)
        self._parameters.check_names(places, "place")
        self._places = {name: place_number(place) for name, place in places.items()}
        self._families: dict[Hashable, _Family] = {}
        self._shortcuts: dict[tuple[type, ...], _Shortcut] = {}
        self._lock = threading.RLock()

    def __call__(self, /, *args: Any, stream: object = None, **kwargs: Any) -> Any:
        """Runs a step. With no stream, it has finished on return."""
        if active.get():
            return self._inline(args, kwargs, stream)
        if kwargs or len(args) != self._parameters.arity:
            args = self._parameters.bind(args, kwargs)
        compiled = None
        if shortcut := self._shortcuts.get((*map(type, args),)):
            leaves, key = shortcut.split(args)
            if family := shortcut.families.get(key):
                compiled = family.find(leaves)
        if compiled is None:
            compiled, leaves = self._find(args)
        results = compiled.program(*leaves, stream=stream)
        return compiled.arrange(results) if compiled.arrange else results

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> str:
        """Like a function, it is pickled by its name, and is its own copy."""
        return str(vars(self).get("__qualname__"))

    def compile(self, /, *args: Any, **kwargs: Any) -> Program:
        """The program for arguments like these, which takes and gives flat lists of arrays."""
        return self._find(self._parameters.bind(args, kwargs))[0].program

    def source(self, /, *args: Any, **kwargs: Any) -> str:
        """The MLIR text of that program."""
        return self._find(self._parameters.bind(args, kwargs))[0].source

    def explain(self, /, *args: Any, **kwargs: Any) -> str:
        """Where that program stops the host and why, its sizes, its memory and its schedule."""
        return self.compile(*args, **kwargs).explain()

    def save(self, path: str | os.PathLike[str], /, *args: Any, **kwargs: Any) -> None:
        """Writes that program as a .slx file."""
        self.compile(*args, **kwargs).save(path)

    def bind(self, /, *args: Any, **kwargs: Any) -> Callable[..., Any]:
        """Checks the arguments once, and gives a function that takes only `stream`."""
        compiled, leaves = self._find(self._parameters.bind(args, kwargs))
        bound, arrange = compiled.program.bind(*leaves), compiled.arrange
        return (lambda stream=None: arrange(bound(stream))) if arrange else bound

    def _inline(self, args: tuple[Any, ...], kwargs: dict[str, Any], stream: object) -> Any:
        if stream is not None:
            raise error("a call inside another traced function takes no stream")
        structures, leaves = self._parameters.split(self._parameters.bind(args, kwargs))
        leaves = [asarray(leaf) if isinstance(leaf, np.ndarray) else leaf for leaf in leaves]
        return self._parameters.call(structures, leaves)

    def _find(self, entries: tuple[Any, ...]) -> tuple[_Compiled, Sequence[Any]]:
        structures, leaves = self._parameters.split(entries)
        kinds = signature(tuple(leaves))
        try:
            family = self._families.get((structures, kinds))
        except TypeError as failure:
            raise ArgumentError(f"a static argument must be hashable: {failure}") from None
        if not family or not (compiled := family.find(leaves)):
            with self._lock:
                stager = Stager(self._parameters, self._places, structures, leaves)
                family = self._families.setdefault((structures, kinds), _Family())
                compiled = family.find(leaves) or self._add(family, stager)
        if all(map(_Shortcut.serves, structures)):
            shortcut = self._shortcuts.setdefault((*map(type, entries),), _Shortcut(structures))
            shortcut.families[shortcut.split(entries)[1]] = family
        return compiled, leaves

    def _add(self, family: _Family, stager: Stager) -> _Compiled:
        staged = stager.stage(family.fixed)
        program = compile(staged.source, callbacks=staged.callbacks, **self._options)
        compiled = _Compiled(
            program, staged.source, _arranger(staged.results, len(program.results))
        )
        family.add(staged.fixed, stager.leaves, compiled)
        family.fixed_at = family.fixed_at or staged.fixed_at
        if family.fixed_at and len(family.members) == _MANY:
            warnings.warn(
                f"{family.fixed_at}: this needs a size or an int argument as a Python value, so"
                f" '{stager.name}' has been compiled {_MANY} times. x.shape[i] serves every size",
                stacklevel=4,
            )
        return compiled


def _arranger(structure: trees.Structure, count: int) -> Callable[[Any], Any] | None:
    is_flat_tuple = count > 1 and structure == trees.Branch(tuple, None, (None,) * count)
    if structure is None or is_flat_tuple or structure == trees.flatten(None, []):
        return None
    return lambda results: trees.rebuild(structure, iter(results if count > 1 else [results]))


@overload
def jit(function: Callable[..., Any], /, **options: Unpack[_JitOptions]) -> Jitted: ...
@overload
def jit(**options: Unpack[_JitOptions]) -> Callable[[Callable[..., Any]], Jitted]: ...
def jit(
    function: Callable[..., Any] | None = None,
    /,
    *,
    static: str | Collection[str] = (),
    place: Mapping[str, Place] | None = None,
    **options: Unpack[Options],
) -> Any:
    """Compiles a function of NumPy-style code when it is first called, for arrays of every size.

    `static` names parameters whose values, or shapes for arrays, each get their own trace. `place`
    maps parameters to "host" or a device's number. The other options are those of `sluice.compile`.
    """
    check_names(options)

    def decorate(function: Callable[..., Any]) -> Jitted:
        if not callable(function):
            raise TypeError(f"jit takes a function, and options by keyword, got {function!r}")
        return Jitted(
            function, [static] if isinstance(static, str) else static, place or {}, options
        )

    return decorate if function is None else decorate(function)
