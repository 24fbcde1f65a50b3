"""The benchmark's arithmetic, tables and chart, on made-up figures."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from bench.cases import BATCH_SIZES, SWEEP, TABLE, Case, batch_sizes
from bench.chart import chart
from bench.comparison import best_peer, mean_speed_up, memory_allowance, speed_up
from bench.markdown import table
from bench.models.__main__ import table as models_table
from bench.paths import REPOSITORY
from bench.report import report
from bench.traffic import floor_microseconds, must_move

SVG = "{http://www.w3.org/2000/svg}"
MACHINE = {
    "gpu": "A <GPU> & more",
    "cpu": "A processor",
    "versions": {"torch": "1.2"},
    "copy_bytes_per_second": 2e12,
    "upload_bytes_per_second": 5e10,
}


def timed(**times):
    return {contender: {"us": time} for contender, time in times.items()}


ROWS = {
    "pull small": timed(eager=100, padded=40, sluice=10, bound=1)
    | {"traffic": {"device_bytes": 4_000_000, "host_bytes": 0}},
    "peaks small": timed(eager=50, sluice=200) | {"jax": {"failure": "it | broke"}},
    "detect small": timed(eager=900, batched_nms=640, sluice=10),
}


def cells(text, name):
    lines = [line.strip("|").split("|") for line in text.splitlines()]
    return [[cell.strip() for cell in line[1:]] for line in lines if line[0].strip() == name]


def test_a_row_is_compared_with_its_fastest_peer():
    assert [best_peer(row) for row in ROWS.values()] == ["padded", "eager", "batched_nms"]
    assert [speed_up(row) for row in ROWS.values()] == [4, 0.25, 64]


def test_wrong_results_never_help_sluice():
    wrong = {"us": 5, "mismatch": "differs"}
    assert speed_up(timed(eager=100, sluice=10) | {"jax": wrong}) == 0.5
    assert speed_up(timed(eager=100) | {"sluice": wrong}) is None
    assert mean_speed_up(ROWS | {"pull large": timed(eager=100) | {"sluice": wrong}}) is None


def test_the_memory_allowance_is_the_padded_peak_where_there_is_one():
    findings = {"eager": {"peak_bytes": 70}, "memory": {"unused_result_bytes": 5}}
    assert memory_allowance(findings) == 75
    assert memory_allowance(findings | {"padded": {"peak_bytes": 60}}) == 60
    assert memory_allowance(findings | {"padded": {"failure": "broke"}}) is None


def test_the_report_has_ratios_means_floors_and_failures():
    text = report({"machine": MACHINE, "table": ROWS})
    times, gains, _ = cells(text, "pull small")
    assert times == ["100", "40.0", "", "", "10.0", "4.00x"]
    assert gains[-3:] == ["4.00", "2.0", "5.00x"]
    assert cells(text, "peaks small")[0][2] == "fails"
    assert "Geometric mean: 4.00x. Without `detect`: 1.00x." in text
    assert "- peaks small, jax: `it | broke`" in text


def test_imported_steps_are_compared_with_the_hand_written_ones():
    kernel = {"name": "k", "start_us": 0, "us": 1, "is_kernel": True}
    row = timed(sluice=10, from_torch=12, backend=50) | {
        "kernels": {"kernels": [kernel]},
        "imported_kernels": {"kernels": 2 * [kernel]},
    }
    text = report({"machine": MACHINE, "table": {"pull small": row}})
    assert cells(text, "pull small") == [["10.0", "12.0", "1.20x", "50.0", "1", "2"]]


def test_the_sweep_names_its_worst_case_and_the_growth():
    sweep = {
        "pull small": timed(eager=30, sluice=10) | {"memory": {"peak_bytes": 2_000_000}},
        "pull small, ten times": timed(eager=20, sluice=40)
        | {"memory": {"peak_bytes": 18_000_000}},
        "pull small, bf16": timed(eager=20) | {"sluice": {"failure": "broke"}},
    }
    text = report({"machine": MACHINE, "sweep": sweep})
    assert cells(text, "pull small") == [
        ["fails", "0.50x"],
        ["10.0", "40.0", "4.00x", "2.00", "18.00", "9.00x"],
    ]
    assert "ahead in 1 of 3 cases. Its worst is pull small, ten times, at 0.50x" in text


def test_a_cell_cannot_break_its_table():
    assert table(["a", "b"], [["x|y\nz", "1"]]).splitlines()[2:] == ["| x\\|y z |   1 |"]


def test_bars_grow_from_one_by_the_logarithm():
    image = ElementTree.fromstring(chart(ROWS | {"<lost>": {}}, MACHINE["gpu"]))
    _, *bars = image.iter(f"{SVG}rect")
    four, quarter, sixty_four = ((float(bar.get("x")), float(bar.get("width"))) for bar in bars)
    assert four[0] == sixty_four[0] == pytest.approx(sum(quarter))
    assert (quarter[1], sixty_four[1]) == pytest.approx((four[1], 3 * four[1]))
    assert {"<lost>", "no figure", "0.25x"} <= {text.text for text in image.iter(f"{SVG}text")}


def test_a_saved_run_is_reported_and_drawn_with_no_gpu(tmp_path):
    figures = {"machine": MACHINE, "table": ROWS}
    (tmp_path / "run.json").write_text(json.dumps(figures))
    flags = ["--load", tmp_path / "run.json", "--chart", tmp_path / "chart.svg"]
    output = subprocess.check_output([sys.executable, "-m", "bench", *flags], cwd=REPOSITORY)
    assert output.decode() == report(figures) + "\n"
    assert (tmp_path / "chart.svg").read_text() == chart(ROWS, MACHINE["gpu"])


@pytest.mark.parametrize(
    ("workload", "counts", "expected"),
    [
        # A batch of 10, with 3 ids or samples each, and rows of 8 bytes.
        ("embedding", [7], (240 + 40 + 8 + 7 * 48, 0)),
        ("pull", [7], (80 + 56 + 56 + 56, 0)),
        ("host_pull", [7], (80 + 56 + 56, 56)),
        ("filter", [7, 4], (40 + 56 + 32 + 32, 0)),
        ("detect", [7], (120 + 480 + 480 + 112 + 80, 0)),
        ("logistic", [7], (240 + 120 + 80 + 40 + 56 + 56 + 28, 0)),
        ("peaks", [7], (120 + 12 + 112 + 28, 0)),
    ],
)
def test_traffic_follows_the_live_counts(workload, counts, expected):
    assert must_move(Case(workload, "small", 10, width=2, length=3), counts) == expected


def test_the_slower_path_sets_the_floor():
    assert floor_microseconds({"device_bytes": 8e6, "host_bytes": 1e5}, MACHINE) == pytest.approx(4)
    assert floor_microseconds({"device_bytes": 8e6, "host_bytes": 1e6}, MACHINE) == pytest.approx(
        20
    )


def test_cases_and_changing_batches_are_distinct():
    for cases in (TABLE, SWEEP):
        assert len({case.name for case in cases}) == len(cases)
    for case in (case for case in SWEEP if case.batch_changes):
        sizes = batch_sizes(case)
        assert len(set(sizes)) == BATCH_SIZES
        assert 1 <= min(sizes) < max(sizes) == case.batch


def test_a_model_with_wrong_results_gets_no_speed_up():
    row = timed(eager=300, compiled=400, from_torch=100) | {"backend": {"us": 150, "mismatch": "!"}}
    text = models_table({"moe": row})
    assert cells(text, "moe") == [["300", "400", "100", "150 (wrong)", "3.00x, none"]]
