"""The compile cache's folder, with processes that die or race."""

import signal
import subprocess
import sys

import pytest

COMPILE = """
import resource, signal, sys
import sluice
if sys.argv[1:]:
    signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[1]))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
for size in range(1, 9):
    kind = f"tensor<{size}xf32>"
    program = sluice.compile(f"func.func @f(%x: {kind}) {{ return }}", target="cpu")
    assert program.arguments[0].shape == (size,)
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.setenv("SLUICE_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", ":".join(sys.path))
    return lambda *arguments: subprocess.Popen(
        [sys.executable, "-c", COMPILE, *arguments], stderr=subprocess.PIPE, text=True
    )


def test_a_full_disk_costs_a_warning_and_leaves_nothing(start, tmp_path):
    process = start("SIG_IGN")
    assert "cannot save to the compile cache" in process.communicate()[1]
    assert (process.returncode, list(tmp_path.iterdir())) == (0, [])


def test_processes_share_a_folder_after_a_writer_was_killed(start, tmp_path):
    killed = start("SIG_DFL")
    killed.communicate()
    assert killed.returncode == -signal.SIGXFSZ
    assert all(path.suffix for path in tmp_path.iterdir())
    for process in [start(), start()]:
        assert (process.communicate()[1], process.returncode) == ("", 0)
    assert sum(not path.suffix for path in tmp_path.iterdir()) == 8
