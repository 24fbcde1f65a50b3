"""The table behind `__array_function__`."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from sluice._tracing.trace import error

Function = TypeVar("Function", bound=Callable[..., Any])

implementations: dict[Callable[..., Any], Callable[..., Any]] = {}


def implements(*functions: Callable[..., Any]) -> Callable[[Function], Function]:
    """The implementation must take NumPy's parameters in NumPy's order, with a `*` at the first one
    that it lacks."""

    def register(implementation: Function) -> Function:
        implementations.update(dict.fromkeys(functions, implementation))
        return implementation

    return register


def _says_nothing(key: str, value: object) -> bool:
    if key == "order":
        return value is None or value == "C"
    return key in ("out", "device") and value is None


def call(function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    name = f"{function.__module__}.{function.__name__}"
    if function not in implementations:
        raise error(f"{name} is not supported")
    implementation = implementations[function]
    signature = inspect.signature(implementation)
    kwargs = {key: value for key, value in kwargs.items() if not _says_nothing(key, value)}
    for key in kwargs.keys() - signature.parameters.keys():
        raise error(f"the keyword '{key}' of {name} is not supported")
    try:
        signature.bind(*args, **kwargs)
    except TypeError as failure:
        raise error(f"{name}: {failure}; it takes ({', '.join(signature.parameters)})") from None
    return implementation(*args, **kwargs)
