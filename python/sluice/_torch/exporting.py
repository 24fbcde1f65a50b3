"""A function or a module as an exported program."""

import contextlib
import functools
import inspect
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


@contextlib.contextmanager
def _assignments_in_place(module: torch.nn.Module) -> Iterator[None]:
    """Export drops `self.total = self.total + x`. So the new value is copied to the old tensor."""
    slots = [
        (owner, name, held)
        for owner in module.modules()
        for name, held in {**vars(owner), **owner._buffers}.items()
        if isinstance(held, torch.Tensor)
    ]

    def copy_back(module: object, args: object, results: Any) -> Any:
        pairs = [(old, getattr(owner, name)) for owner, name, old in slots]
        changes = [(old, new.clone()) for old, new in pairs if new is not old]
        if changes:
            results = pytree.tree_map_only(torch.Tensor, torch.clone, results)
        for old, new in changes:
            is_alike = old.shape == new.shape and old.dtype == new.dtype
            torch._check(is_alike, lambda: "a module's tensor must keep its shape and its dtype")
            old.copy_(new)
        return results

    with module.register_forward_hook(copy_back) if slots else contextlib.nullcontext():
        yield


def export(function: Any, examples: Sequence[Any] | None, dynamic_shapes: Any) -> ExportedProgram:
    if isinstance(function, ExportedProgram):
        if examples is not None or dynamic_shapes is not None:
            raise ArgumentError("an exported program has its own example_inputs and dynamic_shapes")
        return function
    if not isinstance(examples, tuple | list):
        got = type(examples).__name__
        raise ArgumentError(f"example_inputs must be a tuple of arguments, got {got}")
    module = function if isinstance(function, torch.nn.Module) else _Function(function)
    if isinstance(dynamic_shapes, torch.export.ShapesCollection):
        dynamic_shapes = dynamic_shapes.dynamic_shapes(module, (*examples,))
    # Export takes a tensor that it meets twice, as an argument or a weight, for one in every call.
    distinct = pytree.tree_map_only(torch.Tensor, torch.Tensor.detach, (*examples,))
    trace = functools.partial(torch.export.export, module, distinct, dynamic_shapes=dynamic_shapes)
    with torch.no_grad(), attention.without_fast_path(), _assignments_in_place(module):
        try:
            return trace(strict=True)
        except KeyError:
            # That is how Dynamo's export fails on a parameter that has no owner.
            return trace(strict=False)
