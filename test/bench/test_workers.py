"""One failure costs the benchmark one figure."""

import pytest

from bench.cases import TABLE
from bench.timing import WARM_UP_ROUNDS, sample_microseconds
from bench.workers import started_workers
from support.bench_measurer import Misbehaving


@pytest.mark.parametrize(
    ("task", "failure", "process_survives"),
    [
        ("raise", "ValueError: no good", True),
        ("exit", "the process ended with status 3", False),
        ("break the device", "the device is lost", False),
        ("hang", "no answer in 3 s", False),
    ],
)
def test_the_run_goes_on_after_a_failure(task, failure, process_survives):
    tasks = [(TABLE[0], name) for name in ("before", task, "after")]
    with started_workers(Misbehaving, [tasks]) as [worker]:
        worker.wait_until_prepared()
        patience = 3 if task == "hang" else 600
        before, failed, after = (finding for _, finding in worker.findings(patience))
    assert failed["failure"] == failure
    assert (before["us"] == after["us"]) == process_survives


def test_inputs_take_turns_and_each_call_is_waited_for():
    log = []
    calls = [lambda: log.append("a"), lambda: log.append("b")]
    samples = sample_microseconds(calls, finish=lambda: log.append("."), steps=4)
    assert len(samples) == 4
    assert "".join(log) == "." + "a.b." * (WARM_UP_ROUNDS + 2)
