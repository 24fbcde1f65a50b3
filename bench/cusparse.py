"""Calls each of cuSPARSE's CSR algorithms, since PyTorch and CuPy offer only the default one."""

import ctypes
import functools
from collections.abc import Iterator
from ctypes import byref, c_float, c_int64, c_size_t, c_void_p

import torch
from torch import Tensor

from bench.timing import Call

_FLOAT = _ZERO_BASED = _AS_IT_IS = 0
_ROW_MAJOR = 2
_INDEX_TYPES = {torch.int32: 2, torch.int64: 3}
_ALGORITHMS = {"SpMM": {"ALG1": 4, "ALG2": 6, "ALG3": 12}, "SpMV": {"ALG1": 2, "ALG2": 3}}
_NOT_SUPPORTED = 10


@functools.cache
def _library() -> ctypes.CDLL:
    """PyTorch has loaded it."""
    return ctypes.CDLL("libcusparse.so.12")


def _call(name: str, *arguments: object) -> None:
    status = getattr(_library(), f"cusparse{name}")(*arguments)
    if status:
        error = NotImplementedError if status == _NOT_SUPPORTED else RuntimeError
        raise error(f"cusparse{name} failed with status {status}")


def _create(kind: str, *arguments: object) -> c_void_p:
    created = c_void_p()
    _call(f"Create{kind}", byref(created), *arguments)
    return created


@functools.cache
def _handle() -> c_void_p:
    return _create("")


def _address(tensor: Tensor) -> c_void_p:
    return c_void_p(tensor.data_ptr())


def _describe_sparse(a: Tensor) -> c_void_p:
    arrays = a.crow_indices(), a.col_indices(), a.values()
    index = _INDEX_TYPES[arrays[0].dtype]
    sizes = map(c_int64, (*a.shape, len(a.values())))
    return _create("Csr", *sizes, *map(_address, arrays), index, index, _ZERO_BASED, _FLOAT)


def _describe_dense(routine: str, x: Tensor) -> c_void_p:
    rows, width = map(c_int64, x.shape)
    if routine == "SpMV":
        return _create("DnVec", rows, _address(x), _FLOAT)
    return _create("DnMat", rows, width, width, _address(x), _FLOAT, _ROW_MAJOR)


def _prepare(routine: str, algorithm: int, a: Tensor, b: Tensor, product: Tensor) -> Call:
    arguments = (
        _handle(),
        *[_AS_IT_IS] * (2 if routine == "SpMM" else 1),
        byref(c_float(1)),
        _describe_sparse(a),
        _describe_dense(routine, b),
        byref(c_float(0)),
        _describe_dense(routine, product),
        _FLOAT,
        algorithm,
    )
    size = c_size_t()
    _call(f"{routine}_bufferSize", *arguments, byref(size))
    work = torch.empty(size.value, dtype=torch.uint8, device="cuda")
    _call(f"{routine}_preprocess", *arguments, _address(work))

    def multiply() -> Tensor:
        _call(routine, *arguments, _address(work))
        return product

    return multiply


def algorithms(a: Tensor, b: Tensor) -> Iterator[tuple[str, Call]]:
    """Each call gives `a @ b`. Its analysis of the matrix is done ahead, and so is never timed."""
    product = b.new_empty(a.shape[0], b.shape[1])
    for routine in ("SpMM", "SpMV") if b.shape[1] == 1 else ("SpMM",):
        for name, algorithm in _ALGORITHMS[routine].items():
            try:
                call = _prepare(routine, algorithm, a, b, product)
                call()
            except NotImplementedError:
                continue
            yield f"{routine} {name}", call
