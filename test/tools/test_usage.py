import re
from pathlib import Path

import pytest

from support.commands import PULL, sluice


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "expected a command"),
        (["train"], "train"),
        (["compile"], "FILE is required"),
        (["compile", PULL, "--fast"], "--fast"),
        (["compile", PULL, PULL], "not expected"),
        (["compile", PULL, "-o"], "-o"),
        (["compile", PULL, "--emit", "llvm"], "--emit takes graph|stream|ptx, got 'llvm'"),
        (["compile", PULL, "--sync", "never"], "--sync takes minimal|eager, got 'never'"),
        (["compile", PULL, "--target", "cpu,tpu"], "got 'tpu'"),
        (["compile", PULL, "--streams", "0"], "--streams takes a whole number from 1"),
        (["compile", PULL, "--max-host-syncs", "-1"], "got '-1'"),
        (["compile", PULL, "--emit", "ptx", "--target", "cpu"], "--emit ptx needs a GPU target"),
        (["explain"], "FILE is required"),
        (["explain", PULL, "--html"], "--html"),
        (["run"], "FILE is required"),
        (["run", PULL, "--device", "cuda:x"], "--device takes auto, cpu, cuda or cuda:N"),
        (["run", PULL, "--steps", "0"], "--steps takes a whole number from 1"),
        (["run", PULL, "--steps", "1e3"], "got '1e3'"),
        (["run", PULL, "--steps", "1", "--steps", "2"], "--steps"),
        (["run", PULL, "--input", ""], "--input needs a value"),
        (
            ["run", PULL, "--input", "a", "--input", "b", "--output", "w.safetensors"],
            "cannot be a .safetensors file",
        ),
    ],
)
def test_bad_usage_exits_with_2(arguments, message):
    done = sluice(*arguments, status=2)
    assert done.stderr.startswith("sluice: error: ")
    assert message in done.stderr
    assert done.stdout == ""
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ([], ["compile", "run", "explain"]),
        (["compile"], ["--target", "--emit", "--sync", "--max-host-syncs", "--streams"]),
        (["run"], ["--device", "--input", "--output", "--steps"]),
        (["explain"], ["--target", "--json", "--html", "--sync", "--memory-limit"]),
    ],
)
def test_help_lists_the_choices(command, words):
    assert set(words) <= set(sluice(*command, "--help").stdout.split())


def test_the_version_names_the_supported_devices():
    assert re.fullmatch(r"sluice \d+\.\d+\.\d+ \(cpu(, cuda)?\)\n", sluice("--version").stdout)
