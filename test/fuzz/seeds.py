"""Writes well-formed files for a fuzzer to start from: seeds.py TARGET FOLDER."""

import io
import sys
import zipfile
from pathlib import Path

import numpy as np
import safetensors.numpy
import scipy.io
import scipy.sparse

from bench.paths import EXAMPLES
from support.commands import sluice
from support.onnx_cases import all_cases, missing_ops

MATRIX = np.array([[1, 2, 0], [2, 0, 0], [0, 0, 4]])


def saved(save, *arguments, **options):
    file = io.BytesIO()
    save(file, *arguments, **options)
    return file.getvalue()


def npy():
    for dtype in ["?", "i1", "<u2", ">i4", "u8", "f2", "f4", ">f8", "c8", "U3"]:
        for array in (MATRIX, MATRIX.T, MATRIX[0, 0], MATRIX[:0, None]):
            yield saved(np.save, array.astype(dtype))
    for version in (2, 3):
        yield saved(np.lib.format.write_array, MATRIX, version=(version, 0))


def npz():
    archives = [
        saved(np.savez, format="rsp", shape=[5, 3], ids=[0, 2, 3], values=MATRIX),
        saved(np.savez_compressed, w=MATRIX, b=MATRIX[0]),
    ]
    for layout in ("csr", "csc", "coo"):
        matrix = scipy.sparse.coo_array(MATRIX).asformat(layout)
        archives += [saved(scipy.sparse.save_npz, matrix.astype(dtype)) for dtype in "?ifD"]
    for content in archives:
        yield content
        archive = zipfile.ZipFile(io.BytesIO(content))
        # Values.cpp puts these together again.
        yield b"".join(
            b"|zip|%b|zip|%b" % (n.encode(), archive.read(n)) for n in archive.namelist()
        )


def mtx():
    for matrix in (MATRIX, MATRIX[1:] / 3, np.tril(MATRIX) - np.triu(MATRIX), MATRIX * 1j):
        yield saved(scipy.io.mmwrite, matrix)
        yield saved(scipy.io.mmwrite, scipy.sparse.coo_array(matrix))
    yield saved(scipy.io.mmwrite, scipy.sparse.coo_array(MATRIX), field="pattern")


def tensors():
    for dtype in "?bHiQefd":
        arrays = {"w": MATRIX.astype(dtype), "b": MATRIX[:0], "c": np.array(1.0)}
        yield safetensors.numpy.save(arrays, {"format": "pt"})


def onnx():
    """The smallest node case of each set of ops, since the importer is slow under ASan."""
    models = [case.model for case in all_cases() if not missing_ops(case.model)]
    models.sort(key=lambda model: -model.ByteSize())
    smallest = {frozenset(node.op_type for node in model.graph.node): model for model in models}
    return (model.SerializeToString() for model in smallest.values() if model.ByteSize() < 2000)


def slx():
    for example in sorted(EXAMPLES.glob("*.mlir")):
        for sync in ("minimal", "eager"):
            sluice("compile", example, "--target", "cpu", "--sync", sync, "-o", folder / "last")
            yield (folder / "last").read_bytes()


TARGETS = {"npy": npy, "npz": npz, "mtx": mtx, "safetensors": tensors, "onnx": onnx, "slx": slx}

if __name__ == "__main__":
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True)
    for index, seed in enumerate(TARGETS.get(sys.argv[1], npy)()):
        (folder / f"seed-{index}").write_bytes(seed)
