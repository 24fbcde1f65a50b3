"""ONNX's backend node tests. What must pass follows from docs/onnx.md, not from the importer."""

import functools
import os
import re
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case.node import collect_testcases

import sluice
from bench.paths import REPOSITORY
from support.onnx_models import assert_same, run

MANUAL = (REPOSITORY / "docs" / "onnx.md").read_text()
OPS = set(re.findall(r"`(\w+)`", MANUAL.partition("## Ops")[2].partition("\n## ")[0]))
TYPES = {
    TensorProto.BOOL,
    TensorProto.INT8,
    TensorProto.UINT8,
    TensorProto.INT32,
    TensorProto.INT64,
}
TYPES |= {TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.FLOAT, TensorProto.DOUBLE}
TYPES |= {TensorProto.COMPLEX64, TensorProto.COMPLEX128}
RANK_FROM_DATA = {"test_affine_grid_3d_align_corners_expanded"}
# These expect more than their own arithmetic gives; docs/onnx.md has the reasons.
WIDER_ATOL = {
    r"test_dft(_axis|_inverse)?(_opset19)?": 1e-4,
    r"test_attention_4d_causal_fp16_expanded": 5e-4,
    r"test_logsoftmax_small_log_probability_float16_.*_expanded(_ver18)?": 2**-11,
    r"test_logsoftmax_small_log_probability_float32_.*_expanded(_ver18)?": 2**-24,
    r"test_logsoftmax_small_log_probability_float64_.*_expanded(_ver18)?": 2**-53,
}

PASS = "Pass"
CLOSE = "Pass with a wider tolerance"
OTHER_OP = "Refused for an op that is not listed"
OTHER_TYPE = "Refused for a type that Sluice lacks"
OTHER_RANK = "Refused for branches of different ranks"
REFUSALS = {
    OTHER_OP: "Sluice lacks these ONNX ops",
    OTHER_TYPE: "Sluice lacks (the element type|sequences)",
    OTHER_RANK: "the branches must agree",
}
SHARDS = 8


@functools.cache
def all_cases():
    with warnings.catch_warnings(action="ignore"):
        return collect_testcases(None)


def nodes_of(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g)


def missing_ops(model):
    names = {f"{node.domain}.{node.op_type}".lstrip(".") for node in nodes_of(model.graph)}
    return sorted(names - OPS)


def types_of(graph):
    yield from (value.type.tensor_type.elem_type for value in [*graph.input, *graph.output])
    for node in nodes_of(graph):
        yield from (attribute.i for attribute in node.attribute if attribute.name == "to")


def atol_of(case):
    wider = (atol for pattern, atol in WIDER_ATOL.items() if re.fullmatch(pattern, case.name))
    return next(wider, case.atol)


def outcome_of(case):
    if missing_ops(case.model):
        return OTHER_OP
    if not TYPES.issuperset(types_of(case.model.graph)):
        return OTHER_TYPE
    if case.name in RANK_FROM_DATA:
        return OTHER_RANK
    return PASS if atol_of(case) == case.atol else CLOSE


def arrays(values):
    return [
        numpy_helper.to_array(value) if isinstance(value, TensorProto) else np.asarray(value)
        for value in values
    ]


def check(case, device, path):
    onnx.save(case.model, path)
    if (outcome := outcome_of(case)) in REFUSALS:
        with pytest.raises(sluice.CompileError, match=REFUSALS[outcome]) as refusal:
            sluice.compile(path)
        assert str(refusal.value).endswith(", ".join(missing_ops(case.model)))
        return
    program = sluice.compile(path, target=None if device == "cuda" else "cpu")
    for inputs, outputs in case.data_sets:
        expected = arrays(outputs)
        # ONNX's own runner allows bfloat16 two units in the last place.
        is_coarse = any(wanted.dtype.name == "bfloat16" for wanted in expected)
        rtol = max(case.rtol, 2**-6) if is_coarse else case.rtol
        assert_same(run(program, device, arrays(inputs)), expected, rtol, atol_of(case))


@pytest.mark.parametrize("shard", range(SHARDS))
def test_cases_pass_or_are_refused(shard, device, tmp_path):
    def failure_of(case):
        try:
            return check(case, device, tmp_path / f"{case.name}.onnx")
        except (AssertionError, sluice.Error, pytest.fail.Exception) as error:
            return f"{case.name}: {' '.join(str(error).split())[:400]}"

    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), 8)) as pool:
        failures = list(filter(None, pool.map(failure_of, all_cases()[shard::SHARDS])))
    assert not failures, "\n".join(failures)


def test_the_manual_has_the_counts():
    if f"`onnx` {onnx.__version__}" not in MANUAL:
        assert f"onnx=={onnx.__version__}" not in (REPOSITORY / "requirements-dev.txt").read_text()
        pytest.skip("the manual counts the cases of another version of onnx")
    rows = re.findall(r"^\| ([^|]+) \| (\d+) \|$", MANUAL, re.MULTILINE)
    assert {name: int(count) for name, count in rows} == Counter(map(outcome_of, all_cases()))
