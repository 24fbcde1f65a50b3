"""A compiled program."""

import os
import shutil
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from sluice import _native
from sluice._errors import ArgumentError, Error, LoadError
from sluice._interop import DType, Shape, view

Callbacks: TypeAlias = Mapping[str, Callable[..., Any]]
Format: TypeAlias = Literal["text", "json", "html"]
Storage: TypeAlias = Literal["dense", "row_sparse", "csr"]
_Tensor: TypeAlias = tuple[int, Shape, DType]

_STORAGES: tuple[Storage, ...] = ("dense", "row_sparse", "csr")


@dataclass(frozen=True, kw_only=True)
class Parameter:
    """An argument or a result, as the program declares it. A size of None is any size."""

    name: str
    storage: Storage
    dtype: DType
    shape: tuple[int | None, ...]
    is_state: bool
    on_host: bool


def _parameter(
    name: str, storage: int, dtype: DType, shape: Shape, is_state: bool, on_host: bool
) -> Parameter:
    return Parameter(
        name=name,
        storage=_STORAGES[storage],
        dtype=dtype,
        shape=tuple(size if size >= 0 else None for size in shape),
        is_state=is_state,
        on_host=on_host,
    )


class Program(_native.Executable):
    """What `sluice.compile` and `sluice.load` return. Any number of threads may call it at once."""

    arguments: tuple[Parameter, ...]
    results: tuple[Parameter, ...]

    def __init__(
        self,
        content: bytes,
        /,
        *,
        graphs: bool = True,
        callbacks: Callbacks | None = None,
        _explain: Callable[[Format], str] | None = None,
        _adversary_seed: int = 0,
    ) -> None:
        """`content` is that of a .slx file. It holds native code, so it must be trusted."""
        self._callbacks = dict(callbacks or {})
        super().__init__(content, graphs, list(self._callbacks), _adversary_seed)
        self._content = content
        self._explain = _explain
        self.arguments, self.results = (
            tuple(_parameter(*declared) for declared in side) for side in self._signature()
        )

    def __repr__(self) -> str:
        arguments, results = (
            ", ".join(parameter.name for parameter in side)
            for side in (self.arguments, self.results)
        )
        return f"<sluice.Program ({arguments}) -> ({results})>"

    def explain(self, format: Format = "text") -> str:
        """Where the host stops and why, the sizes, the memory and the schedule."""
        if format not in ("text", "json", "html"):
            raise ValueError(f"format must be 'text', 'json' or 'html', got {format!r}")
        if not self._explain:
            raise Error("a loaded program has no source to explain; compile that instead")
        return self._explain(format)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a .slx file. A failure leaves an earlier file whole."""
        target = Path(path).resolve()
        if target.exists() and not target.is_file():
            target.write_bytes(self._content)
            return
        draft = target.with_name(f".sluice-{uuid.uuid4().hex}")
        try:
            with draft.open("xb") as file:
                file.write(self._content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        finally:
            draft.unlink(missing_ok=True)

    def _run_callback(self, name: str, operands: list[_Tensor], results: list[_Tensor]) -> None:
        # The function may keep what it is given, and the step's memory does not last.
        returned = self._callbacks[name](*(view(*operand).copy() for operand in operands))
        if not results:
            return
        values = returned if isinstance(returned, tuple) else (returned,)
        if len(values) != len(results) or any(value is None for value in values):
            got = sum(value is not None for value in values)
            raise ArgumentError(f"callback '{name}' must return {len(results)} arrays, got {got}")
        for value, (address, shape, dtype) in zip(values, results, strict=True):
            array = np.asarray(value)
            if array.shape != shape or not np.can_cast(array.dtype, dtype, "same_kind"):
                raise ArgumentError(
                    f"callback '{name}' must return {dtype} of shape {shape}, "
                    f"got {array.dtype} of shape {array.shape}"
                )
            view(address, shape, dtype)[...] = array


def load(
    path: str | os.PathLike[str], *, graphs: bool = True, callbacks: Callbacks | None = None
) -> Program:
    """Loads a .slx file. It holds native code: trust it as you would a shared library."""
    try:
        return Program(Path(path).read_bytes(), graphs=graphs, callbacks=callbacks)
    except LoadError as error:
        raise LoadError(f"{os.fspath(path)}: {error}") from None
