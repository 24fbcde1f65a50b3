"""A full disk, a kill and Ctrl-C."""

import os
import pty
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support.commands import SLUICE, execute

COUNTERS = """func.func @count(%a: !graph.state<?xi64>, %b: !graph.state<?xi64>) {
  ADD(a)
  ADD(b)
  return
}"""
ADD = """%old_\\1 = graph.read %\\1 : !graph.state<?xi64>
  %new_\\1 = linalg.map outs(%old_\\1 : tensor<?xi64>) (%unused: i64) {
    %i = linalg.index 0 : index
    %x = tensor.extract %old_\\1[%i] : tensor<?xi64>
    %one = arith.constant 1 : i64
    %y = arith.addi %x, %one : i64
    linalg.yield %y : i64
  }
  graph.write %\\1, %new_\\1 : !graph.state<?xi64>"""


@pytest.fixture
def count():
    """A command that adds 1 in each step to a.npy, which it saves, and to the larger b.npy."""
    Path("count.mlir").write_text(re.sub(r"ADD\((.)\)", ADD, COUNTERS))
    np.save("a.npy", np.zeros(2, np.int64))
    np.save("b.npy", np.zeros(1000, np.int64))
    inputs = ["--input", "a.npy", "--input", "b.npy"]
    return [SLUICE, "run", "count.mlir", "--device", "cpu", *inputs, "--output", "a=a.npy"]


def test_a_full_disk_leaves_all_the_earlier_states(count):
    error = execute("prlimit", "--fsize=4000", *count, "--output", "b=b.npy", status=1).stderr
    assert "b.npy: cannot write: File too large" in error
    assert not np.load("a.npy").any()
    assert not np.load("b.npy").any()
    assert sorted(path.name for path in Path().iterdir()) == ["a.npy", "b.npy", "count.mlir"]


def test_a_kill_while_writing_leaves_the_earlier_state(count):
    os.mkfifo("unread")
    with subprocess.Popen([*count, "--output", "b=unread"]) as process:
        while process.poll() is None and not any(Path().glob(".sluice-*")):
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert_array_equal(np.load("a.npy"), [0, 0])


def test_a_long_run_shows_progress_and_saves_a_whole_step_on_ctrl_c(count):
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*count, "--output", "b=b.npy", "--steps", str(10**12)],
        stdout=subprocess.PIPE,
        stderr=terminal,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        progress = os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        report = process.stdout.read()
    os.close(screen)
    assert re.match(rb"\r\x1b\[Kstep \d+ of 1000000000000, ", progress)
    assert process.returncode == -signal.SIGINT
    done = int(re.match(r"ran (\d+) of 1000000000000 steps", report)[1])
    assert_array_equal(np.load("a.npy"), done)
    assert_array_equal(np.load("b.npy"), done)
