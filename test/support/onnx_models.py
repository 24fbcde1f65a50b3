"""Compiles ONNX models in process, and runs them beside ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime

import sluice


def parse(graph, opset=18):
    """A model, from the signature and the body of its graph in ONNX's text format."""
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": {opset}]> g {graph}')


def run(program, device, inputs):
    """Returns a list of the results, on the host."""
    arguments = [sluice.to_device(np.asarray(given), device) for given in inputs]
    # With no argument, only a stream can choose the GPU.
    results = program(*arguments, stream=0 if device == "cuda" and not arguments else None)
    program.wait()
    return [np.array(result) for result in ([results] if len(program.results) == 1 else results)]


def reference(path):
    """Returns a function from a list of inputs to ONNX Runtime's results."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
    names = [declared.name for declared in session.get_inputs()]
    return lambda inputs: session.run(None, dict(zip(names, map(np.asarray, inputs), strict=True)))


def assert_same(results, expected, rtol=1e-5, atol=1e-6):
    for result, wanted in zip(results, expected, strict=True):
        assert (result.dtype, result.shape) == (wanted.dtype, wanted.shape)
        if wanted.dtype.kind in "biu":
            np.testing.assert_array_equal(result, wanted)
        else:
            np.testing.assert_allclose(result.astype(float), wanted.astype(float), rtol, atol)
