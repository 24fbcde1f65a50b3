import enum
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, final

import numpy as np
from numpy.typing import DTypeLike, NDArray

_Declared: TypeAlias = tuple[str, int, np.dtype[Any], tuple[int, ...], bool, bool]

version: str

@final
class Array:
    """A result, or a copy that `to_device` made."""

    @property
    def shape(self) -> tuple[int, ...]:
        """Waits for the step if a size depends on the data."""
    @property
    def ndim(self) -> int: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def device(self) -> str:
        """One of "cpu", "cuda:N" and "pinned"."""
    @property
    def buffer(self) -> Array:
        """The same memory, with each size that depends on the data at its capacity."""
    @property
    def counts(self) -> tuple[Array | None, ...]:
        """For each axis, the live size on the device, or None if the buffer's is exact."""
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]: ...
    def wait(self) -> None:
        """Waits for the step, and raises its failure."""
    def numpy(self) -> NDArray[Any]:
        """Waits likewise. A view of host memory, or a copy of a GPU's."""
    def item(self) -> Any: ...
    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> NDArray[Any]: ...
    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    def __len__(self) -> int: ...
    def __bool__(self) -> bool: ...
    def __int__(self) -> int: ...
    def __index__(self) -> int: ...
    def __float__(self) -> float: ...
    def __complex__(self) -> complex: ...
    def __eq__(self, other: object, /) -> Any: ...
    def __ne__(self, other: object, /) -> Any: ...
    def __lt__(self, other: object, /) -> Any: ...
    def __le__(self, other: object, /) -> Any: ...
    def __gt__(self, other: object, /) -> Any: ...
    def __ge__(self, other: object, /) -> Any: ...

@final
class BoundCall:
    """A program and its arguments, ready to be called."""

    def __call__(self, stream: object = None) -> Any: ...

class Executable:
    def __init__(
        self, content: bytes, graphs: bool, callbacks: Sequence[str], adversary_seed: int, /
    ) -> None: ...
    def __call__(self, /, *args: object, stream: object = None, **by_name: object) -> Any:
        """Returns None, one result or a tuple. With no stream, the step has finished by then."""
    def bind(self, /, *args: object, **by_name: object) -> BoundCall:
        """Checks the arguments once. Each call sees their contents as they are then."""
    def wait(self) -> None:
        """Waits for this thread's calls, and raises a failure that has not been raised yet."""
    def _call_without_keeping(self, stream: int | None, /, *args: object) -> Any: ...
    def _signature(self) -> tuple[list[_Declared], list[_Declared]]: ...

class Output(enum.Enum):
    program = ...
    text = ...
    json = ...
    html = ...

@final
class CompileCache:
    def __init__(self, folder: bytes, /) -> None: ...
    def compile(
        self,
        source: bytes,
        name: bytes,
        targets: Sequence[str],
        output: Output,
        is_eager: bool,
        max_host_syncs: int | None,
        streams: int,
        memory_limit: int | None,
    ) -> tuple[bytes | None, bytes]: ...

def import_onnx(model: bytes, path: bytes, /) -> tuple[bytes | None, bytes]: ...
def cuda_device_count() -> int: ...
def cuda_architecture(device: int, /) -> int: ...
def copy_to(value: object, device: tuple[int, int]) -> Array: ...
def to_torch(array: Array, stream: int, /) -> Any: ...
def describe(
    value: object,
) -> tuple[Literal["dense", "row_sparse", "csr"], str, tuple[int | None, ...], str]:
    """The storage, the dtype's name, the shape and the kind of device."""

def signature(values: tuple[object, ...], /) -> bytes | None:
    """A key for `describe` of each, where a size counts only as 1 or not, and a bool by value.

    None if one of them is neither an array nor a number.
    """
