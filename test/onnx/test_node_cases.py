"""ONNX's backend node tests. What must pass follows from docs/onnx.md, not from the importer."""

import os
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper

import sluice
from bench.paths import REPOSITORY
from sluice import _native
from support.onnx_cases import MANUAL, all_cases, missing_ops, nodes_of
from support.onnx_models import assert_same, run

TYPES = {
    TensorProto.BOOL,
    TensorProto.INT8,
    TensorProto.UINT8,
    TensorProto.INT32,
    TensorProto.INT64,
}
TYPES |= {TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.FLOAT, TensorProto.DOUBLE}
TYPES |= {TensorProto.COMPLEX64, TensorProto.COMPLEX128}

PASS = "Pass"
OTHER_OP = "Refused for an op that is not listed"
OTHER_TYPE = "Refused for a type that Sluice lacks"
REFUSALS = {
    OTHER_OP: "Sluice lacks these ONNX ops",
    OTHER_TYPE: "Sluice lacks (the element type|sequences)",
}
# These expect NumPy's rounding error, 1.9e-7, where the answer is 0 and cuFFT gives that.
NOISY = {"test_dft_inverse", "test_dft_inverse_opset19"}
SHARDS = 8
COMPILED = {}


def types_of(graph):
    yield from (value.type.tensor_type.elem_type for value in [*graph.input, *graph.output])
    for node in nodes_of(graph):
        yield from (attribute.i for attribute in node.attribute if attribute.name == "to")


def outcome_of(case):
    if missing_ops(case.model):
        return OTHER_OP
    return PASS if TYPES.issuperset(types_of(case.model.graph)) else OTHER_TYPE


def arrays(values):
    return [
        numpy_helper.to_array(value) if isinstance(value, TensorProto) else np.asarray(value)
        for value in values
    ]


def compile_once(path, device):
    """A fifth of the models differ from another only in their data, names or opset."""
    source, _ = _native.import_onnx(path.read_bytes(), b"model.onnx")
    key = device, re.sub(rb'graph.name = "[^"]*"|loc\(.*|#loc.*\n', b"", source or bytes(path))
    if key not in COMPILED:
        COMPILED[key] = sluice.compile(path, target=None if device == "cuda" else "cpu")._content
    return sluice.Program(COMPILED[key])


def check(case, device, path):
    onnx.save(case.model, path)
    if (outcome := outcome_of(case)) in REFUSALS:
        with pytest.raises(sluice.CompileError, match=REFUSALS[outcome]) as refusal:
            sluice.compile(path)
        assert str(refusal.value).endswith(", ".join(missing_ops(case.model)))
        return
    program = compile_once(path, device)
    atol = 3e-7 if device == "cuda" and case.name in NOISY else case.atol
    for inputs, outputs in case.data_sets:
        expected = arrays(outputs)
        # ONNX's own runner allows bfloat16 two units in the last place.
        is_coarse = any(wanted.dtype.name == "bfloat16" for wanted in expected)
        rtol = max(case.rtol, 2**-6) if is_coarse else case.rtol
        assert_same(run(program, device, arrays(inputs)), expected, rtol, atol)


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
