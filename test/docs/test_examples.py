"""Checks every code block of every page, as the words after its opening fence say.

python, console  It runs after those above it, in their folder. A `print` has its output as a
                 comment, and a `$ command` has it below. Only a command that shows an error fails.
mlir             It compiles. Loose ops are put into a function first.
LANGUAGE PATH    It is an excerpt of that file, which other tests build or run.
... gpu          It needs a GPU.
... cuda-build   It needs a build with CUDA.
... manual       It installs or measures, so it shows as skipped.
text             It is not code.

In output and in excerpts, `...` stands for any text.
"""

import contextlib
import doctest
import functools
import io
import os
import re
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest

import sluice
from bench.paths import EXAMPLES, REPOSITORY
from support import commands
from support.pages import PAGES, blocks_of
from support.running import cuda_available

BLOCKS = [block for page in PAGES for block in blocks_of(page) if block.language != "text"]
OPTIONAL_PACKAGES = {"onnx", "torch"}
TYPE_CLASH = re.compile(r"value '(%\w+)' expects different type than prior uses: '(.*)' vs '(.*)'")


def reason_to_skip(block):
    if "manual" in block.tags:
        return "it installs or measures"
    if "gpu" in block.tags and not cuda_available():
        return "no GPU"
    if "cuda-build" in block.tags and "cuda" not in commands.sluice("--version").stdout:
        return "a build without CUDA"
    return None


def quoted_file(block):
    paths = set(block.tags) - {"manual", "gpu", "cuda-build"}
    return REPOSITORY / paths.pop() if paths else None


def assert_shows(shown, actual):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.OutputChecker().check_output(shown, actual, flags), actual


class Reader:
    """Follows a page from its top, in a folder that has only `examples`."""

    def __init__(self, page, folder):
        self.page, self.folder, self.line = page, folder, 0
        # Dynamo looks a function's module up by its name.
        self.module = sys.modules[folder.name] = ModuleType(folder.name)
        (folder / "examples").symlink_to(EXAMPLES)

    def read_through(self, last):
        runners = {"python": self.run_python, "console": self.run_console}
        assert last.language in runners, "nothing checks this block; see the top of this file"
        for block in blocks_of(self.page):
            is_next = self.line < block.line <= last.line and block.language in runners
            if is_next and not quoted_file(block) and not reason_to_skip(block):
                with contextlib.chdir(self.folder):
                    runners[block.language](block)
                self.line = block.line

    def run_python(self, block):
        code = compile("\n" * block.line + block.text, self.page, "exec")
        try:
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(code, vars(self.module))
        except ModuleNotFoundError as error:
            if error.name in OPTIONAL_PACKAGES:
                pytest.skip(f"no {error.name}")
            raise
        shown = re.findall(r"^ *print\(.*\)  # (.*\n)", block.text, re.MULTILINE)
        assert_shows("".join(shown), printed.getvalue())

    def run_console(self, block):
        folders = [commands.SLUICE.parent, Path(sys.executable).parent, os.environ["PATH"]]
        before, *entries = re.split(r"^\$ ", block.text, flags=re.MULTILINE)
        assert not before, "a console block starts with a command"
        for entry in entries:
            command, shown = re.split(r"(?<!\\)\n", entry, maxsplit=1)
            done = subprocess.run(
                ["bash", "-o", "pipefail", "-c", command],
                env=os.environ | {"PATH": os.pathsep.join(map(str, folders))},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                check=False,
            )
            assert_shows(shown, done.stdout)
            assert done.returncode == ("error: " in shown), done.stdout


def compile_loose_ops(ops):
    """Their inputs become arguments, and their values results. The parser tells each one's type."""
    definitions = " ".join(re.findall(r"^(%[%\w, ]+) = ", ops, re.MULTILINE))
    results = re.findall(r"%\w+", definitions)
    block_arguments = re.findall(r"(%\w+): ", ops)
    types = {name: "none" for name in re.findall(r"%\w+", ops) if name not in block_arguments}
    while True:
        arguments = ", ".join(f"{name}: {types[name]}" for name in types if name not in results)
        result_types = ", ".join(types[name] for name in results)
        end = f"return {', '.join(results)} : {result_types}" if results else "return"
        try:
            return sluice.compile(f"func.func @f({arguments}) -> ({result_types}) {{\n{ops}{end}}}")
        except sluice.CompileError as error:
            clash = TYPE_CLASH.search(str(error))
            if not clash or types[clash[1]] != "none":
                raise
            [types[clash[1]]] = {clash[2], clash[3]} - {"none"}


@pytest.fixture(scope="module")
def reader_of(tmp_path_factory):
    return functools.cache(lambda page: Reader(page, tmp_path_factory.mktemp(page.stem)))


@pytest.mark.parametrize("block", BLOCKS, ids=str)
def test_the_block_is_true(block, reader_of):
    if reason := reason_to_skip(block):
        pytest.skip(reason)
    if source := quoted_file(block):
        assert_shows(f"...{block.text.strip()}...", source.read_text())
    elif block.language == "mlir":
        (sluice.compile if "func.func" in block.text else compile_loose_ops)(block.text)
    else:
        reader_of(block.page).read_through(block)
