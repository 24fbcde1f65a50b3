import os
import shutil
from pathlib import Path

import pytest

from support.commands import FILTER, PULL, sluice, sluice_opt

BAD_SOURCE = "func.func @main() {\n  return %missing : f32\n}\n"


def test_the_output_is_named_after_the_source():
    assert sluice("compile", PULL).stdout == ""
    assert Path("pull.slx").read_bytes().startswith(b"\x89SLX")


def test_compiling_twice_gives_the_same_bytes():
    for name in ("first.slx", "second.slx"):
        sluice("compile", FILTER, "-o", name)
    assert Path("first.slx").read_bytes() == Path("second.slx").read_bytes()


@pytest.mark.parametrize("stage", ["graph", "stream"])
def test_emit_prints_a_stage_unless_it_has_a_file(stage):
    printed = sluice("compile", PULL, "--emit", stage).stdout
    assert f"{stage}." in printed
    assert list(Path().iterdir()) == []
    assert sluice("compile", PULL, "--emit", stage, "-o", "out.mlir").stdout == ""
    assert Path("out.mlir").read_text() == printed


@pytest.mark.parametrize("stage", ["graph", "stream"])
def test_sluice_opt_reads_an_emitted_stage(stage):
    sluice("compile", PULL, "--emit", stage, "-o", "out.mlir")
    assert f"{stage}." in sluice_opt("out.mlir").stdout


def test_ptx_needs_no_gpu():
    if "cuda" not in sluice("--version").stdout:
        pytest.skip("built without CUDA")
    ptx = sluice("compile", FILTER, "--target", "sm_90", "--emit", "ptx").stdout
    assert ".target sm_90" in ptx
    assert ".entry" in ptx


def test_only_eager_sync_stops_the_host():
    assert "stream.sync" not in sluice("compile", FILTER, "--emit", "stream").stdout
    assert "stream.sync" in sluice("compile", FILTER, "--emit", "stream", "--sync", "eager").stdout


def test_max_host_syncs_is_enforced():
    flags = ["-o", "out.slx", "--max-host-syncs", "0"]
    assert "sync" in sluice("compile", FILTER, *flags, "--sync", "eager", status=1).stderr
    assert not Path("out.slx").exists()
    sluice("compile", FILTER, *flags)
    assert Path("out.slx").exists()


def test_a_bad_program_is_located_and_keeps_the_earlier_output():
    Path("bad.mlir").write_text(BAD_SOURCE)
    Path("bad.slx").write_text("earlier")
    assert "bad.mlir:2:" in sluice("compile", "bad.mlir", status=1).stderr
    assert Path("bad.slx").read_text() == "earlier"
    assert "bad.mlir:2:" in sluice_opt("bad.mlir", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["none.mlir"], "none.mlir: cannot open: No such file"),
        (["table.npy"], "table.npy: neither MLIR text nor a .slx file"),
        ([PULL, "-o", "none/out.slx"], "there is no folder 'none'"),
    ],
)
@pytest.mark.usefixtures("table")
def test_an_unusable_file_exits_with_1(arguments, message):
    assert message in sluice("compile", *arguments, status=1).stderr


def test_a_compiled_file_is_not_a_source(spmm):
    assert "already compiled" in sluice("compile", spmm, status=1).stderr


def test_the_source_is_never_replaced():
    shutil.copy(PULL, "pull.mlir")
    done = sluice("compile", "pull.mlir", "-o", "./pull.mlir", status=2)
    assert "would replace the program" in done.stderr
    assert Path("pull.mlir").read_text() == PULL.read_text()


def test_an_error_in_the_implicit_body_of_a_named_op_is_located():
    Path("p.mlir").write_text("""!t = tensor<4xui8>
func.func @f(%x: !t) -> !t {
  %y = linalg.add ins(%x, %x : !t, !t) outs(%x : !t) -> !t
  return %y : !t
}""")
    assert sluice("compile", "p.mlir", status=1).stderr.startswith("p.mlir:3:8: error: ")


def test_an_error_does_not_read_a_pipe_that_its_location_names():
    os.mkfifo("pipe")
    Path("p.mlir").write_text('func.func @f() -> f32 {\n  return loc("pipe":3:4)\n}\n')
    assert sluice("compile", "p.mlir", status=1).stderr.startswith("pipe:3:4: error: ")


def test_a_source_may_have_a_byte_order_mark_and_crlf():
    Path("p.mlir").write_text(PULL.read_text(), "utf-8-sig", newline="\r\n")
    graphs = [sluice("compile", path, "--emit", "graph").stdout for path in ("p.mlir", PULL)]
    assert graphs[0] == graphs[1]
