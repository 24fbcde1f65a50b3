"""A call's arguments, as the structure and the leaves that choose a trace."""

import enum
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from sluice._errors import ArgumentError
from sluice._tracing import trees

_ALWAYS_STATIC = (type(None), bool, str, np.dtype, type, enum.Enum)


def _is_always_static(x: object) -> bool:
    return isinstance(x, _ALWAYS_STATIC)


def _is_not_array(x: object) -> bool:
    return _is_always_static(x) or isinstance(x, np.generic) or not hasattr(x, "shape")


class Parameters:
    """A function's parameters. A call has one entry for each, and `*args` is one entry."""

    def __init__(self, function: Callable[..., Any], static: Collection[str]) -> None:
        self.function, self.static = function, frozenset(static)
        try:
            self.signature = inspect.signature(function)
        except ValueError:
            self.signature = inspect.signature(lambda *args: None)
        parameters = self.signature.parameters.values()
        self.names = [parameter.name for parameter in parameters]
        self.defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
        is_plain = all(p.kind is p.POSITIONAL_OR_KEYWORD for p in parameters)
        # A call with this many arguments and no keywords needs no binding.
        self.arity = len(self.names) if is_plain else None
        defaults = tuple(self.defaults.values()) if is_plain else ()
        self.completions = {len(self.names) - n: defaults[-n:] for n in range(1, len(defaults) + 1)}
        if "stream" in self.names:
            raise ArgumentError("a parameter cannot be called 'stream': calls take that keyword")
        self.check_names(self.static, "static")

    def check_names(self, names: Collection[str], option: str) -> None:
        for name in set(names).difference(self.names):
            raise ArgumentError(f"{option} names '{name}', but the parameters are {self.names}")

    def bind(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> tuple[Any, ...]:
        if not kwargs and len(args) in self.completions:
            return args + self.completions[len(args)]
        if self.arity is not None and len(args) <= self.arity:
            rest, given = self.names[len(args) :], {**self.defaults, **kwargs}
            if all(map(rest.__contains__, kwargs)) and all(map(given.__contains__, rest)):
                return (*args, *map(given.__getitem__, rest))
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return tuple(bound.arguments.values())

    def split(self, entries: tuple[Any, ...]) -> tuple[tuple[trees.Structure, ...], list[Any]]:
        leaves: list[Any] = []
        structures = [
            trees.flatten(
                entry, leaves, _is_not_array if name in self.static else _is_always_static
            )
            for name, entry in zip(self.names, entries, strict=True)
        ]
        return tuple(structures), leaves

    def call(self, structures: tuple[trees.Structure, ...], leaves: list[Any]) -> Any:
        rest = iter(leaves)
        entries = [trees.rebuild(structure, rest) for structure in structures]
        arguments: Any = dict(zip(self.names, entries, strict=True))
        bound = inspect.BoundArguments(self.signature, arguments)
        return self.function(*bound.args, **bound.kwargs)
