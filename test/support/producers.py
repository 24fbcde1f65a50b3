"""Arrays of a library that Sluice has never heard of."""

import ctypes
from types import SimpleNamespace

import numpy as np

import sluice
from support.running import address_of


class Producer:
    """Speaks DLPack for another array, and logs the streams that it is given."""

    def __init__(self, array):
        self.array, self.streams = array, []

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, *, stream=None, **options):
        self.streams.append(stream)
        return self.array.__dlpack__(stream=stream, **options)


class OldProducer(Producer):
    def __dlpack__(self, stream=None):
        return super().__dlpack__(stream=stream)


def capsule_name(capsule):
    return repr(capsule).split('"')[1]


def versioned_header(capsule):
    """The major version, the minor, two pointers and the flags, as 32-bit words."""
    prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    return (ctypes.c_uint32 * 8).from_address(address)


def mirror_on_gpu(view, memory):
    """Copies `memory` to the GPU. Returns a view there that lies as `view` does, and the copy."""
    copy = sluice.to_device(memory.view(np.uint8), "cuda")
    address = address_of(copy) + view.ctypes.data - memory.ctypes.data
    interface = view.__array_interface__ | {"data": (address, not view.flags.writeable)}
    return SimpleNamespace(__cuda_array_interface__=interface, owner=copy), copy
