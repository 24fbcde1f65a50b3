"""A model that nobody here wrote: Xenova/all-MiniLM-L6-v2.

Without a network, SLUICE_MINILM may name a copy of it. If that has no data in its float weights,
they are drawn from a seed.
"""

import os

import numpy as np
import onnx
import pytest

import sluice
from support.onnx_models import reference, run
from support.running import compile_file

VOCABULARY = 30522


def with_seeded_weights(model):
    rng = np.random.default_rng(0)
    for weight in model.graph.initializer:
        if weight.data_type == onnx.TensorProto.FLOAT and not weight.raw_data:
            mean = 1 if weight.name.endswith("LayerNorm.weight") else 0
            weight.raw_data = rng.normal(mean, 0.05, weight.dims).astype("f").tobytes()
    return model


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    if copy := os.environ.get("SLUICE_MINILM"):
        path = tmp_path_factory.mktemp("minilm") / "model.onnx"
        onnx.save(with_seeded_weights(onnx.load(copy)), path)
        return path
    hub = pytest.importorskip("huggingface_hub")
    try:
        return hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    except OSError as error:
        pytest.skip(f"cannot fetch the model: {error}")


@pytest.fixture(scope="module")
def content(model_path):
    return compile_file(model_path, "--max-host-syncs", "0")


def test_one_file_matches_onnx_runtime_at_several_sizes(model_path, content, device, rng):
    program, expect = sluice.Program(content), reference(model_path)
    for batch, length in [(1, 1), (1, 7), (3, 33), (8, 16), (2, 128), (1, 512)]:
        ids = rng.integers(0, VOCABULARY, (batch, length))
        mask = (np.arange(length) <= rng.integers(length // 2, length, (batch, 1))).astype(np.int64)
        inputs = [ids, mask, rng.integers(0, 2, ids.shape)]
        (result,), (expected,) = run(program, device, inputs), expect(inputs)
        np.testing.assert_allclose(result, expected, rtol=0, atol=1e-4, strict=True)
