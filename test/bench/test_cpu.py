"""The CPU benchmark compares like with like."""

from dataclasses import replace

import numpy as np
import pytest

import sluice
from bench.cases import TABLE
from bench.cpu import check
from bench.cpu_inputs import MAKERS
from bench.cpu_peers import FORMS
from bench.paths import EXAMPLES

SMALL = {case.workload: replace(case, rows=20_000) for case in TABLE if case.scale == "small"}


def check_on_new_inputs(workload):
    program = sluice.compile(EXAMPLES / f"{workload}.mlir", target="cpu")
    check(workload, program, MAKERS[workload](SMALL[workload], np.random.default_rng(0)))


@pytest.mark.parametrize("workload", SMALL)
def test_each_numpy_form_agrees_with_sluice(workload):
    check_on_new_inputs(workload)


def test_a_form_that_leaves_the_state_alone_is_refused(monkeypatch):
    step = FORMS["logistic"][0]
    monkeypatch.setitem(FORMS, "logistic", [lambda w, *others: step(w.copy(), *others)])
    with pytest.raises(AssertionError):
        check_on_new_inputs("logistic")
