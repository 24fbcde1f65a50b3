"""A function or a module as an exported program."""

import functools
import inspect
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.utils import _pytree as pytree

from sluice._errors import ArgumentError
from sluice._torch import attention


def _captured(function: Any) -> Iterator[tuple[str, object]]:
    if isinstance(function, functools.partial):
        yield from [("args", function.args), *function.keywords.items(), *_captured(function.func)]
    elif inspect.ismethod(function):
        yield from [("self", function.__self__), *_captured(function.__func__)]
    elif inspect.isfunction(function):
        found = inspect.getclosurevars(function)
        yield from {**found.globals, **found.nonlocals}.items()


class _Function(torch.nn.Module):  # type: ignore[misc]
    """Export wants a module, and one that owns all the parameters that are used."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.forward = (lambda *args: function(*args)) if inspect.isbuiltin(function) else function
        for name, held in _captured(function):
            for owned in pytree.tree_leaves(held):
                if isinstance(owned, torch.nn.Module | torch.nn.Parameter):
                    while hasattr(self, name):
                        name += "_"
                    setattr(self, name, owned)


def export(function: Any, examples: Sequence[Any] | None, dynamic_shapes: Any) -> ExportedProgram:
    if isinstance(function, ExportedProgram):
        if dynamic_shapes is not None:
            raise ArgumentError("an exported program has its own dynamic_shapes")
        return function
    if not isinstance(examples, tuple | list):
        got = type(examples).__name__
        raise ArgumentError(f"example_inputs must be a tuple of arguments, got {got}")
    module = function if isinstance(function, torch.nn.Module) else _Function(function)
    trace = functools.partial(
        torch.export.export, module, (*examples,), None, dynamic_shapes=dynamic_shapes
    )
    with torch.no_grad(), attention.without_fast_path(), warnings.catch_warnings():
        if any(True for _ in module.buffers()):
            warnings.filterwarnings("error", ".*side effects")
        try:
            return trace(strict=True)
        except Exception as failure:
            # Dynamo drops an assignment to a buffer, and fails on a parameter that has no owner.
            if not isinstance(failure, KeyError) and "side effects" not in str(failure):
                raise
        return trace(strict=False)
