import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from support.commands import PULL, SLUICE, run, sluice

pytestmark = pytest.mark.usefixtures("table")

INPUTS = ["--input", "table.npy", "--input", "ids.npy"]
LOOP_AND_HOST_OP = """
func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x) -> tensor<?xf32> {
    %b = math.sin %a {graph.host} : tensor<?xf32>
    %c = math.exp %b {graph.device = 0} : tensor<?xf32>
    scf.yield %c : tensor<?xf32>
  }
  return %y : tensor<?xf32>
}"""


def test_the_table_names_each_kernels_source(device):
    lines = sluice("bench", PULL, "--device", device, *INPUTS, "--steps", 4).stdout.splitlines()
    assert lines[0].startswith(f"4 steps on {device}")
    assert any(line.endswith("pull.mlir:4:11 graph.unique") for line in lines)
    assert any(line.endswith("pull.mlir:5:13 graph.take") for line in lines)


def test_json_counts_the_launches_of_a_loop_on_the_host_and_the_device(device):
    Path("loop.mlir").write_text(LOOP_AND_HOST_OP)
    np.save("x.npy", np.ones(5, np.float32))
    done = sluice("bench", "loop.mlir", "--device", device, "--input", "x.npy", "--json")
    report = json.loads(done.stdout)
    assert report["steps"] == 100
    assert 0 < report["fastest_us"] <= report["median_us"] <= report["slowest_us"]
    generated = [row for row in report["kernels"] if row["kernel"].startswith("kernel")]
    for op, stream in [("math.sin", "host"), ("math.exp", "0")]:
        rows = [row for row in generated if op in row["ops"]]
        assert [(row["stream"], row["launches"]) for row in rows] == [(stream, 3)]
    assert generated[-1]["location"].items() >= {("file", "loop.mlir")}


def test_a_trace_has_named_tracks_of_spans_that_do_not_overlap(device):
    name = 'a "quoted" \\ name.mlir'
    shutil.copy(PULL, name)
    sluice("bench", name, "--device", device, *INPUTS, "--steps", 1, "--trace", "trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    tracks = {event["tid"] for event in events if event["name"] == "thread_name"}
    spans = [event for event in events if event["ph"] == "X"]
    assert {span["tid"] for span in spans} == tracks
    assert spans[0]["name"] == "graph.unique"
    assert spans[0]["args"]["location"] == f"{name}:4:11"
    ends = dict.fromkeys(tracks, 0)
    for span in spans:
        assert span["ts"] >= ends[span["tid"]] - 0.01
        ends[span["tid"]] = span["ts"] + span["dur"]


def test_a_compiled_file_keeps_its_names():
    sluice("compile", PULL, "-o", "pull.slx")
    assert "graph.unique" in sluice("bench", "pull.slx", "--device", "cpu", *INPUTS).stdout


def test_bad_data_and_bad_paths_are_errors():
    np.save("ids.npy", np.array([5]))
    assert "index 5 is out of range" in sluice("bench", PULL, *INPUTS, status=1).stderr
    refusal = sluice("bench", PULL, *INPUTS, "--trace", "missing/trace.json", status=1)
    assert "missing/trace.json" in refusal.stderr


def test_nvtx_ranges_are_named_after_the_program_and_its_ops(device, monkeypatch):
    logger = SLUICE.parents[1] / "lib" / "libsluice-range-logger.so"
    if not logger.exists():
        pytest.skip("this build has no CUDA")
    monkeypatch.setenv("NVTX_INJECTION64_PATH", str(logger))
    log = run(PULL, ["table.npy", "ids.npy"], device=device).stderr.splitlines()
    names = [line.removeprefix("push ") for line in log if line.startswith("push ")]
    assert log.count("pop") == len(names)
    assert "pull" in names
    if device == "cuda":
        assert {"graph.unique", "graph.take"} <= set(names)
