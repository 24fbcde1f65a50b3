"""Runs the examples of a page in order, and compares what they print with what the page says.

In Python, a `print` has its output as a comment. In a console block, output follows its command.
`...` stands for any text.
"""

import doctest
import os
import re
import subprocess
import sys

import pytest

from bench.paths import EXAMPLES, REPOSITORY
from support.commands import SLUICE, sluice


def check_output(command, expected, folder):
    environment = os.environ | {
        "PATH": f"{SLUICE.parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
    }
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.OutputChecker().check_output(expected, done.stdout, flags), done.stdout


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/architecture.md"])
def test_the_examples_print_what_the_page_says(page, tmp_path):
    text = (REPOSITORY / page).read_text()
    if "sm_90" in text and "cuda" not in sluice("--version").stdout:
        pytest.skip("a build without CUDA")
    (tmp_path / "examples").symlink_to(EXAMPLES)
    script, console = (
        "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
        for language in ("python", "console")
    )
    assert script or console

    (tmp_path / "page.py").write_text(script)
    printed = re.findall(r"^ *print\(.*\)  # (.*\n)", script, re.MULTILINE)
    check_output([sys.executable, "page.py"], "".join(printed), tmp_path)
    for command, output in re.findall(r"^\$ (.*)\n((?:[^$].*\n|\n)*)", console, re.MULTILINE):
        check_output(["bash", "-c", command], output, tmp_path)
