"""Copies arrays between devices, for callers with no GPU library of their own."""

import re
from typing import Any

from sluice import _interop, _native
from sluice._holders import Csr, RowSparse

_DLPACK_TYPES = {"cpu": 1, "cuda": 2, "pinned": 3}


def to_device(value: object, device: str) -> Any:
    """Copies an array or a sparse value to "cpu", "cuda", "cuda:N" or "pinned", and waits.

    The copy is an `Array`, or a `Csr` or `RowSparse` of them.
    """
    if not re.fullmatch(r"cpu|pinned|cuda(:[0-9]{1,9})?", device):
        raise ValueError(f"device must be 'cpu', 'cuda', 'cuda:N' or 'pinned', got {device!r}")
    kind, *number = device.split(":")

    def copy(array: object) -> _native.Array:
        return _native.copy_to(array, (_DLPACK_TYPES[kind], int(*number)))

    match _interop.storage_of(value):
        case "row_sparse":
            values, ids, _, rows = _interop.split_row_sparse(value)
            return RowSparse(copy(ids), copy(values), rows)
        case "csr":
            values, columns, offsets, width = _interop.split_csr(value)
            return Csr(copy(offsets), copy(columns), copy(values), width)
    return copy(value)
