"""What the native module asks of Python about other libraries' arrays. It imports none of them."""

import importlib
import operator
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sluice import _native
from sluice._errors import (
    ArgumentError,
    CheckError,
    DeviceError,
    Error,
    LoadError,
    OutOfMemoryError,
)
from sluice._holders import Csr, RowSparse

DType: TypeAlias = np.dtype[Any]
Shape: TypeAlias = tuple[int, ...]

# By sluice_status.
ERRORS = (
    None,
    ArgumentError,
    LoadError,
    CheckError,
    DeviceError,
    OutOfMemoryError,
    DeviceError,
    Error,
)
# How libraries decline to lend an array.
REFUSALS = (ArgumentError, BufferError, RuntimeError)

_DLPACK_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}
_CODES: dict[DType, tuple[int, int]] = {
    dtype: (_DLPACK_CODES[dtype.kind], 8 * dtype.itemsize)
    for dtype in map(np.dtype, "?bhilBHILefdFD")
}
_BFLOAT16 = 4, 16
_DTYPES = {code: dtype for dtype, code in _CODES.items()}
_DLPACK_MANAGED = 13
_LEGACY_STREAM, _PER_THREAD_STREAM = 1, 2


def _is(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_torch(value: object) -> bool:
    return _is(value, "torch", "Tensor")


def dtype_named(name: str) -> DType:
    if name == "bfloat16":
        # This teaches NumPy the name. It can take seconds, which other programs need not spend.
        importlib.import_module("ml_dtypes")
    return np.dtype(name)


def _code_of(dtype: DType) -> tuple[int, int]:
    if code := _CODES.get(dtype if dtype.isnative else dtype.newbyteorder()):
        return code
    if dtype.type.__name__ != "bfloat16":
        raise ArgumentError(f"has elements that Sluice lacks: {dtype}")
    return _BFLOAT16


def dtype_of(code: int, bits: int) -> DType:
    if (code, bits) == _BFLOAT16:
        return dtype_named("bfloat16")
    if (code, bits) not in _DTYPES:
        raise ArgumentError(f"has elements that Sluice lacks: DLPack's code {code}, {bits} bits")
    return _DTYPES[code, bits]


# Dense arrays


class Layout(NamedTuple):
    address: int
    code: int
    bits: int
    shape: Shape
    strides: Shape | None
    is_read_only: bool
    is_swapped: bool
    # For CUDA's interface. It gives the stream that the contents follow at the moment, or 0.
    find_stream: Callable[[], int] | None


def _stream_named_by(value: Any) -> int:
    if (stream := value.__cuda_array_interface__.get("stream")) == 0:
        raise ArgumentError("its __cuda_array_interface__ names stream 0, which is forbidden")
    return stream or 0


def _stream_of_cupy() -> int:
    return sys.modules["cupy"].cuda.get_current_stream().ptr or _LEGACY_STREAM


def read_interface(value: Any) -> Layout | None:
    """NumPy's and CUDA's array interfaces, which can say more than DLPack. None means DLPack."""
    is_cupy = _is(value, "cupy", "ndarray")
    if isinstance(value, np.ndarray):
        interface, dtype, find_stream = value.__array_interface__, value.dtype, None
    elif is_cupy or not hasattr(value, "__dlpack__"):
        interface = getattr(value, "__cuda_array_interface__", {})
        if not interface:
            return None
        dtype = value.dtype if is_cupy else np.dtype(interface["typestr"])
        find_stream = _stream_of_cupy if is_cupy else lambda: _stream_named_by(value)
    else:
        return None
    if interface.get("mask") is not None or _is(value, "numpy.ma", "MaskedArray"):
        raise ArgumentError("must not have a mask")
    address, is_read_only = interface["data"]
    return Layout(
        address or 0,
        *_code_of(dtype),
        interface["shape"],
        interface.get("strides"),
        bool(is_read_only),
        not dtype.isnative,
        find_stream,
    )


def read_dlpack_device(value: Any) -> tuple[int, int, bool]:
    """Also whether the array must never change, which older capsules cannot say."""
    if not hasattr(value, "__dlpack_device__"):
        raise ArgumentError(f"must be a dense array, got {type(value).__name__}")
    kind, number = value.__dlpack_device__()
    return 2 if kind == _DLPACK_MANAGED else int(kind), number or 0, _is(value, "jax", "Array")


def export(value: Any, stream: int | None) -> object:
    if stream == -1 and _is(value, "jax", "Array"):
        # JAX takes -1 for a handle. With None it waits until the array is ready.
        stream = None
    try:
        try:
            return value.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:
            return value.__dlpack__(stream=stream)
    except BufferError:
        if stream != _PER_THREAD_STREAM:
            raise
    # PyTorch refuses the per-thread stream, which follows the legacy one by itself.
    return export(value, _LEGACY_STREAM)


def number_as_array(value: Any, code: int, bits: int) -> object:
    """A number takes the program's type if it is of no wider a kind. Anything else is left."""
    number = value.item() if isinstance(value, np.generic) else value
    if not isinstance(number, int | float | complex):
        return value
    dtype = dtype_of(code, bits)
    allowed: Any = {"b": int, "i": int, "u": int, "c": object}.get(dtype.kind, int | float)
    if not isinstance(number, allowed) or (dtype.kind == "b" and number not in (0, 1)):
        raise ArgumentError(f"must be {dtype}, got {value!r}")
    try:
        with np.errstate(over="ignore"):
            array = np.array(number if dtype.kind in "biuc" else float(number), dtype)
    except OverflowError:
        raise ArgumentError(f"must fit {dtype}, got {value!r}") from None
    array.flags.writeable = False
    return array


def _interface(address: int, shape: Shape, dtype: DType) -> dict[str, object]:
    return {"version": 3, "data": (address, False), "shape": shape, "typestr": dtype.str}


def cuda_interface(address: int, shape: Shape, dtype: DType, stream: int) -> object:
    address = 0 if 0 in shape else address
    return _interface(address, shape, dtype) | {"strides": None, "stream": stream or None}


def view(address: int, shape: Shape, dtype: DType, owner: object = None) -> np.ndarray[Any, Any]:
    if 0 in shape:
        return np.empty(shape, dtype)
    memory = SimpleNamespace(__array_interface__=_interface(address, shape, dtype), owner=owner)
    return np.asarray(memory).view(dtype)


def overlap(*layouts: tuple[int, int, Shape, Shape]) -> bool:
    """NumPy decides by the addresses alone, so they may be a GPU's."""
    arrays = []
    for address, width, shape, strides in layouts:
        if 0 in shape or not address:
            return False
        interface = _interface(address, shape, np.dtype(f"V{width}")) | {"strides": strides}
        arrays.append(np.asarray(SimpleNamespace(__array_interface__=interface)))
    return bool(np.shares_memory(arrays[0], arrays[1]))


# Sparse values


def storage_of(value: Any) -> str | None:
    if isinstance(value, RowSparse):
        return "row_sparse"
    if isinstance(value, Csr) or hasattr(value, "tocsr"):
        return "csr"
    if not is_torch(value) or value.layout == sys.modules["torch"].strided:
        return None
    return "row_sparse" if value.is_sparse and value.sparse_dim() == 1 else "csr"


def split_csr(value: Any) -> tuple[object, object, object, int]:
    """The values, the columns, the offsets and the width."""
    if isinstance(value, Csr):
        return value.values, value.columns, value.offsets, operator.index(value.width)
    if storage_of(value) != "csr" or value.ndim != 2:
        raise ArgumentError(f"must be a sparse matrix, got {type(value).__name__}")
    if is_torch(value):
        value = value if value.is_sparse_csr else value.to_sparse_coo().to_sparse_csr()
        return value.values(), value.col_indices(), value.crow_indices(), value.shape[1]
    value = value.tocsr()
    return value.data, value.indices, value.indptr, value.shape[1]


def split_row_sparse(value: Any) -> tuple[object, object, None, int]:
    if isinstance(value, RowSparse):
        return value.values, value.ids, None, operator.index(value.rows)
    if storage_of(value) != "row_sparse":
        raise ArgumentError(f"must be a sluice.RowSparse, got {type(value).__name__}")
    value = value.coalesce()
    return value.values(), value.indices()[0], None, value.shape[0]


def describe(value: Any) -> tuple[str, str, tuple[int | None, ...], str] | None:
    """None for a dense array that can be borrowed at no cost."""
    if _is(value, "jax", "Array"):
        device = "cuda" if value.__dlpack_device__()[0] == 2 else "cpu"
        return "dense", value.dtype.name, value.shape, device
    if not (storage := storage_of(value)):
        return None
    if not isinstance(value, Csr | RowSparse):
        is_host = value.is_cpu if is_torch(value) else type(value).__module__.startswith("scipy")
        dtype = str(value.dtype).removeprefix("torch.")
        return storage, dtype, tuple(value.shape), "cpu" if is_host else "cuda"
    _, dtype, shape, device = _native.describe(value.values)
    limit = value.width if isinstance(value, Csr) else value.rows
    size = None if isinstance(limit, _native.Array) else operator.index(limit)
    if isinstance(value, RowSparse):
        return storage, dtype, (size, *shape[1:]), device
    offsets = _native.describe(value.offsets)[2][0]
    return storage, dtype, (offsets and offsets - 1, size), device


def signature_of(value: object) -> str | None:
    """Empty for a dense array, and None for what a traced function cannot take."""
    if isinstance(value, np.generic):
        return f"scalar {value.dtype.num}"
    for kind in (int, float, complex):
        if isinstance(value, kind):
            return kind.__name__
    if described := describe(value):
        storage, dtype, shape, device = described
        return f"{storage} {dtype} {device} {[size == 1 for size in shape]}"
    is_array = hasattr(value, "__dlpack__") or hasattr(value, "__cuda_array_interface__")
    return "" if is_array and not isinstance(value, np.matrix) else None


# Streams


def stream_handle(stream: Any) -> object:
    if hasattr(stream, "__cuda_stream__"):
        return stream.__cuda_stream__()[1]
    if hasattr(stream, "ptr"):
        return stream.ptr
    raise TypeError(f"stream must be a CUDA stream or its handle, got {type(stream).__name__}")


def find_stream_owner(handle: int) -> object:
    """CuPy destroys a stream with its object, yet tells a producer only the handle."""
    if cupy := sys.modules.get("cupy"):
        stream = cupy.cuda.get_current_stream()
        return stream if stream.ptr == handle else None
    return None
