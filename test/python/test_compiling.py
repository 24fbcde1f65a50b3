"""compile, load, save, explain and the cache."""

import json
import os
import sys

import numpy as np
import pytest

import sluice
from support.checks import assert_same
from support.commands import LOGISTIC, PULL, execute
from support.small_programs import DOUBLE

ONES = np.ones(2, np.float32)


@pytest.mark.parametrize("source", [PULL, str(PULL), PULL.read_text()], ids=["path", "str", "text"])
def test_a_source_is_a_path_or_text(source):
    rows, values = sluice.compile(source)(np.eye(3, dtype=np.float32), np.array([2, 0, 2]))
    assert_same(rows.numpy(), [0, 2])
    assert_same(values.numpy(), np.eye(3, dtype=np.float32)[[0, 2]])


def test_the_signature():
    program = sluice.compile(LOGISTIC)
    w, x = program.arguments[:2]
    assert (w.name, w.storage, w.shape, w.is_state) == ("w", "dense", (None,), True)
    assert (x.name, x.storage, x.shape, x.is_state) == ("x", "csr", (None, None), False)
    assert [result.dtype for result in program.results] == [np.int64, np.float32]


def test_a_refusal_names_its_place(tmp_path):
    (path := tmp_path / "bad é.mlir").write_text("func.func @f() {\n  graph.nothing\n}")
    with pytest.raises(sluice.CompileError, match=r"bad é\.mlir:2:3: error"):
        sluice.compile(path)
    with pytest.raises(FileNotFoundError):
        sluice.compile(tmp_path / "absent.mlir")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"target": "sm_1"}, sluice.CompileError, "unknown target 'sm_1'"),
        ({"sync": "eager", "max_host_syncs": 0}, sluice.CompileError, "host sync"),
        ({"sync": "lazy"}, ValueError, "sync must be"),
        ({"streams": 0}, ValueError, "streams must be at least 1"),
        ({"memory_limit": -1}, ValueError, "memory_limit must be"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        sluice.compile(PULL, **options)


def test_the_memory_limit_holds():
    with pytest.raises(sluice.OutOfMemoryError):
        sluice.compile(DOUBLE, memory_limit=4096)(np.ones(5000, np.float32))


def test_explain_follows_the_options():
    minimal, eager = (sluice.compile(PULL, sync=sync) for sync in ("minimal", "eager"))
    assert json.loads(minimal.explain("json")) != json.loads(eager.explain("json"))
    assert "pull.mlir:4" in eager.explain()
    assert "<svg" in eager.explain("html")


def test_a_saved_program_loads(put, tmp_path):
    (tmp_path / "link.slx").symlink_to("p.slx")
    sluice.compile(DOUBLE).save(tmp_path / "link.slx")
    loaded = sluice.load(tmp_path / "p.slx")
    assert_same(loaded(put(ONES)).numpy(), 2 * ONES)
    with pytest.raises(sluice.Error, match="no source"):
        loaded.explain()
    (tmp_path / "p.slx").write_bytes((tmp_path / "p.slx").read_bytes()[:-1])
    with pytest.raises(sluice.LoadError, match=r"p\.slx: "):
        sluice.load(tmp_path / "p.slx")


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "p.slx").write_bytes(b"earlier")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match=r"No space.*p\.slx"):
        sluice.compile(DOUBLE).save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"earlier"]


def test_a_program_for_the_cpu_does_not_fall_back(gpu):
    with pytest.raises(sluice.DeviceError):
        sluice.compile(DOUBLE, target="cpu")(sluice.to_device(ONES, "cuda"))


@pytest.mark.parametrize(
    ("variables", "folder"),
    [
        ({"SLUICE_CACHE_DIR": "{}/chosen", "XDG_CACHE_HOME": "{}/xdg"}, "chosen"),
        ({"XDG_CACHE_HOME": "{}/xdg"}, "xdg/sluice"),
        ({"XDG_CACHE_HOME": "relative"}, ".cache/sluice"),
        ({"SLUICE_CACHE_DIR": ""}, None),
    ],
)
def test_where_the_cache_is(tmp_path, monkeypatch, variables, folder):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SLUICE_CACHE_DIR")
    for name, value in {"HOME": "{}", **variables}.items():
        monkeypatch.setenv(name, value.format(tmp_path))
    sluice.compile(DOUBLE)
    folders = [path.parent for path in tmp_path.rglob("*") if path.is_file()]
    assert folders == ([tmp_path / folder] if folder else [])


def test_another_process_finds_the_entry_and_imports_nothing_slow(tmp_path, monkeypatch):
    monkeypatch.setenv("SLUICE_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    sluice.compile(DOUBLE)
    [entry] = tmp_path.iterdir()
    written = entry.stat().st_ino
    script = """import sluice, sys
sluice.compile(sys.argv[1])
assert not {"ml_dtypes", "scipy", "torch"} & {*sys.modules}"""
    execute(sys.executable, "-c", script, DOUBLE)
    assert [file.stat().st_ino for file in tmp_path.iterdir()] == [written]


def test_an_edited_file_is_compiled_again(tmp_path):
    for op, expected in [("addf", 2), ("subf", 0)]:
        (path := tmp_path / "f.mlir").write_text(DOUBLE.replace("addf", op))
        assert_same(sluice.compile(path)(ONES).numpy(), expected * ONES)


def test_a_cache_that_cannot_be_written_costs_a_warning(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SLUICE_CACHE_DIR", str(tmp_path / "file" / "cache"))
    with pytest.warns(UserWarning, match="cannot save to the compile cache"):
        assert_same(sluice.compile(DOUBLE)(ONES).numpy(), 2 * ONES)
