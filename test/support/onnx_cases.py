"""ONNX's backend node tests, and the ops that docs/onnx.md lists."""

import functools
import re
import warnings
from unittest import mock

import numpy as np
from onnx.backend.test.case.node import collect_testcases

from bench.paths import REPOSITORY

MANUAL = (REPOSITORY / "docs" / "onnx.md").read_text()
OPS = set(re.findall(r"`(\w+)`", MANUAL.partition("## Ops")[2].partition("\n## ")[0]))


@functools.cache
def all_cases():
    def skip_pooling(padded, shape, _kernel, _strides, pooled_shape, *_rest, **_options):
        return np.zeros([*shape[:2], *pooled_shape], padded.dtype)

    # Two thirds of the time would go to the expected values of ops that are only refused.
    assert not any("Pool" in op for op in OPS)
    pooling = mock.patch("onnx.reference.ops.op_pool_common.pool", skip_pooling)
    with pooling, warnings.catch_warnings(action="ignore"):
        return collect_testcases(None)


def nodes_of(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g)


def missing_ops(model):
    names = {f"{node.domain}.{node.op_type}".lstrip(".") for node in nodes_of(model.graph)}
    return sorted(names - OPS)
