"""What passes a limit of docs/file-formats.md, or claims more than it holds, is refused cheaply."""

import gzip
import io
import os
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest

from support.commands import PULL, SLUICE, execute, sluice


def refusal(*arguments, seconds=1):
    """The error, from a process with 2 GB of memory and that much CPU time."""
    # A sanitizer reserves terabytes, and is slow.
    limits = [] if "SLUICE_SANITIZER" in os.environ else [f"--as={2 * 10**9}", f"--cpu={seconds}"]
    return execute("prlimit", *limits, SLUICE, *arguments, status=1).stderr.partition("\n")[0]


def npy_header(*shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_2_0(
        file, {"descr": "<f4", "fortran_order": False, "shape": shape}
    )
    return file.getvalue()


def archive(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as members:
        members.writestr("table.npy", content)
    return file.getvalue()


def safetensors(header, length=None):
    return struct.pack("<Q", length or len(header)) + header


CLAIM = npy_header(2**20, 2**20)
BANNER = b"%%MatrixMarket matrix coordinate real general\n"
ENTRY = b'{"table": {"dtype": "U8", "shape": [%d], "data_offsets": [0, %d]}}' % (2**40, 2**40)
# The start of a file, the size to which a hole extends it, and a part of the message.
FILES = {
    "npy": (CLAIM, 3 << 30, "claims 1099511627776 elements"),
    "gzip": (gzip.compress(CLAIM) + gzip.compress(bytes(1 << 22)) * 750, 0, "claims 1099511627776"),
    "npz": (archive(CLAIM), 0, "claims 1099511627776 elements"),
    "npy rank": (npy_header(*[1] * 65), 0, "more than 64 axes"),
    "npy header": (b"\x93NUMPY\2\0\xff\xff\xff\xff", 3 << 30, "the limit is 1048576"),
    "mtx": (BANNER + b"9 9 999999999999\n", 3 << 30, "claims 999999999999 entries"),
    "mtx rows": (BANNER + b"999999999999 1 0\n", 0, "999999999999 rows for 0 entries"),
    "mtx dense": (BANNER + b"9999 9999999 0\n", 0, "the limit is 1073741824"),
    "mtx line": (BANNER, 3 << 30, "the line is longer than 1048576 bytes"),
    "safetensors": (safetensors(ENTRY), 3 << 30, "claims 1099511627776 bytes"),
    "safetensors header": (safetensors(b"{", 2**31), 3 << 30, "the limit is 16777216"),
    "safetensors nesting": (safetensors(b'{"a": ' + b"[" * 10**6), 0, "entry 'a' must hold"),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.usefixtures("table")
def test_an_input_file(name, pull):
    start, size, message = FILES[name]
    Path("input").write_bytes(start)
    os.truncate("input", max(size, len(start)))
    error = refusal("run", pull, "--device", "cpu", "--input", "input", "--input", "ids.npy")
    assert error.startswith("sluice: error: input: ")
    assert message in error


@pytest.fixture(scope="module")
def pull(tmp_path_factory):
    path = tmp_path_factory.mktemp("pull") / "pull.slx"
    sluice("compile", PULL, "--target", "cpu", "-o", path)
    return path


@pytest.mark.parametrize(("name", "start"), [("m.onnx", b""), ("m.slx", b"\x89SLX")])
def test_a_program_of_2_gib(name, start):
    Path(name).write_bytes(start)
    os.truncate(name, 2**31)
    assert "must be under 2 GiB" in refusal("run", name)


def echo(kind, body=""):
    return f"func.func @f(%x: {kind}) -> {kind} {{ {body}\n return %x : {kind} }}"


def aliases(count, spelling):
    return "!a0 = f32\n" + "".join(
        f"!a{i + 1} = {spelling.format(f'!a{i}')}\n" for i in range(count)
    )


def calls(count, times):
    """Functions that each call the one before."""
    head = "func.func private @g{}() {{ {} return }}\n"
    functions = [head.format(i + 1, f"call @g{i}() : () -> () " * times) for i in range(count)]
    return "".join([head.format(0, ""), *functions, echo("f32", f"call @g{count}() : () -> ()")])


PROGRAMS = {
    "regions": (echo("i1", "scf.if %x {\n" * 9999 + "}" * 9999), "1000:11: error: brackets may be"),
    "types": (echo("tuple<\n" * 9999 + "f32" + ">" * 9999), "nested at most 1000 deep"),
    "aliases": (aliases(9999, "tuple<{}>") + echo("!a9999"), "nested at most 1000 deep"),
    "doubling aliases": (aliases(60, "tuple<{0}, {0}>") + echo("!a60"), "at most 100000 others"),
    "affine map": ("#m = affine_map<(d) -> (" + "-" * 99999 + "d)>", "at most 4096 bytes"),
    "rank": (
        echo("tensor<" + "1x" * 33 + "f32>"),
        "1:14: error: a tensor may have at most 32 axes",
    ),
    "long shape": (echo("tensor<" + "1x" * 99999 + "f32>"), "at most 32 axes"),
    "calls": (calls(1001, 1), "calls may be nested at most 1000 deep"),
    "doubling calls": (calls(60, 2), "at most 1000000 ops"),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program(name):
    source, message = PROGRAMS[name]
    Path("p.mlir").write_text(source)
    error = refusal("compile", "p.mlir", "--target", "cpu")
    assert error.startswith("p.mlir:")
    assert message in error


def test_constants_of_2_gib():
    """The text packs bools into bits, and each of 8 devices gets a copy."""
    kind = f"tensor<{2**28}xi1>"
    results = ", ".join(f"{kind} {{graph.device = {i}}}" for i in range(8))
    Path("p.mlir").write_text(f"""func.func @f() -> ({results}) {{
      %c = arith.constant dense<"0x{"0F" * 2**25}"> : {kind}
      return {", ".join(["%c"] * 8)} : {", ".join([kind] * 8)} }}""")
    error = refusal("compile", "p.mlir", "--target", "cpu", seconds=10)
    assert error.startswith("p.mlir:1:1: error:")
    assert "a .slx file holds less than 2 GiB" in error


def test_a_program_near_the_limits_compiles_on_a_small_stack():
    brackets = '// ((((\n%c = arith.constant {note = "\\\\\\"' + "(" * 2000 + '"} 1.0 : f32\n'
    Path("p.mlir").write_text(
        calls(100, 1).replace("@f(%x: f32)", f"@f(%x: f32, %y: tensor<{'1x' * 32}f32>)")
        + f"func.func private @h(%x: i1) {{ {brackets} {'scf.if %x {' * 999}{'}' * 999} return }}"
    )
    execute("prlimit", f"--stack={1 << 18}", SLUICE, "compile", "p.mlir", "--target", "cpu")
