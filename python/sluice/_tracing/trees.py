"""Nested tuples, lists and dicts, as their leaves and a hashable structure."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np


class Fixed(NamedTuple):
    """A value that is part of the structure. Its type keeps 1, 1.0 and True apart."""

    kind: type
    value: Any
    # And this, 0.0 and -0.0.
    spelling: str = ""


class Branch(NamedTuple):
    kind: type
    keys: tuple[Hashable, ...] | None
    children: tuple["Structure", ...]


# None is a leaf.
Structure: TypeAlias = Fixed | Branch | None


def is_label(x: object) -> bool:
    return x is None or isinstance(x, str)


def flatten(tree: Any, leaves: list[Any], is_fixed: Callable[[Any], bool] = is_label) -> Structure:
    """Appends to `leaves`."""
    kind = type(tree)
    if kind is dict:
        children = [flatten(child, leaves, is_fixed) for child in tree.values()]
        return Branch(kind, tuple(tree), tuple(children))
    if kind is tuple or kind is list or (isinstance(tree, tuple) and hasattr(tree, "_fields")):
        return Branch(kind, None, tuple([flatten(child, leaves, is_fixed) for child in tree]))
    if is_fixed(tree):
        is_signed_zero = isinstance(tree, float | np.floating) and not tree
        return Fixed(kind, tree, repr(tree) if is_signed_zero else "")
    leaves.append(tree)
    return None


def rebuild(structure: Structure, leaves: Iterator[Any]) -> Any:
    if structure is None:
        return next(leaves)
    if isinstance(structure, Fixed):
        return structure.value
    children = [rebuild(child, leaves) for child in structure.children]
    if structure.keys is not None:
        return dict(zip(structure.keys, children, strict=True))
    return structure.kind(*children) if _fields(structure) else structure.kind(children)


def leaf_names(structure: Structure, prefix: str) -> Iterator[str]:
    if structure is None:
        yield prefix
    elif isinstance(structure, Branch):
        keys = structure.keys or _fields(structure) or range(len(structure.children))
        for key, child in zip(keys, structure.children, strict=True):
            yield from leaf_names(child, f"{prefix}_{key}" if prefix else str(key))


def sketch(structure: Structure) -> str:
    return repr(rebuild(structure, iter(lambda: "array", None))).replace("'array'", "array")


def _fields(branch: Branch) -> tuple[str, ...]:
    return getattr(branch.kind, "_fields", ())
