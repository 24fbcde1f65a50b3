"""Model files: the commands, names, external data, refusals and damage."""

import contextlib

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

import sluice
from support import commands
from support.onnx_models import parse

WEIGHTS = np.arange(6, dtype="f").reshape(2, 3)


def scaling():
    model = parse("(float[N, 2] x) => (float[N, 3] y) { y = MatMul(x, w) }")
    model.graph.initializer.append(numpy_helper.from_array(WEIGHTS, "w"))
    return model


@pytest.fixture
def save(tmp_path):
    (tmp_path / "model").mkdir()

    def write(model):
        path = tmp_path / "model" / "m.onnx"
        path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
        return path

    return write


@pytest.fixture
def refusal(save):
    def message_for(model):
        with pytest.raises(sluice.CompileError) as caught:
            sluice.compile(save(model), target="cpu")
        return str(caught.value)

    return message_for


def test_the_commands_take_a_model(save, tmp_path):
    path, x, y = save(scaling()), tmp_path / "x.npy", tmp_path / "y.npy"
    np.save(x, np.ones((4, 2), "f"))
    commands.sluice("compile", path, "-o", tmp_path / "m.slx", "--target", "cpu")
    for program in (path, tmp_path / "m.slx"):
        y.unlink(missing_ok=True)
        commands.run(program, [f"x={x}"], [f"y={y}"])
        np.testing.assert_array_equal(np.load(y), np.ones((4, 2)) @ WEIGHTS)
    assert "kernel gemm" in commands.sluice("explain", path).stdout
    commands.sluice("bench", path, "--device", "cpu", "--input", x)
    assert "damaged" in commands.sluice("explain", save(b"\xff" * 9), status=1).stderr


def test_any_name_is_usable_and_stays_text(save):
    names = ["in:0", "in_0", 'a"} \\\n{}\x1b', "größe"]
    value = [helper.make_tensor_value_info(name, TensorProto.INT64, ["n"]) for name in names]
    nodes = [helper.make_node("Gather", names[:2], [names[2]], name=names[2])]
    nodes.append(helper.make_node("Neg", [names[2]], [names[3]]))
    graph = helper.make_graph(nodes, names[2], value[:2], [value[3], value[1]])
    program = sluice.compile(
        save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]))
    )
    assert [each.name for each in program.arguments] == ["in_0_", "in_0"]
    assert [each.name for each in program.results] == ["gr____e", "in_0__"]
    np.testing.assert_array_equal(
        program(in_0_=np.array([5, 6]), in_0=np.array([1, 1]))[0], [-6, -6]
    )
    with pytest.raises(sluice.CheckError) as caught:
        program(np.array([5, 6]), np.array([1, 2]))
    assert r"""[Gather 'a\22} \\\0A{}\1B']:1:1""" in str(caught.value)


def test_one_error_lists_all_missing_ops(refusal):
    model = parse("""(float[2] x, bool c) => (y) { a = Det(x)  b = Det(a)  d = my.Own(b)
      y = If(c) <then_branch = t () => (e) { e = Conv(d, d) },
                 else_branch = f () => (g) { g = Abs(d) }> }""")
    assert refusal(model).endswith("m.onnx: error: Sluice lacks these ONNX ops: Conv, Det, my.Own")


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("(float[2] x) => (y) { a = Abs(x)  y = Add(a, b) }", "[Add 'y']:2:1: error: no input"),
        ("(float[2] x, float[3] z) => (y) { y = Add(x, z) }", "cannot broadcast the sizes"),
        ("(float[2] x, double[2] z) => (y) { y = Add(x, z) }", "got float32 and float64"),
        ("(float[2] x) => (y) { y = Add(x) }", "lacks input 1"),
        ("(float[2] x) => (y) { y = Clip<min = 0.0>(x) }", "attribute 'min' is not supported"),
        ("(float[2] x) => (y) { y = Softmax<axis = 0.5>(x) }", "'axis' has the wrong type"),
        ("(float[2] x) => (y) { y = Softmax<axis = 3>(x) }", "axis 3 is out of bounds"),
        ("(float[2] x) => (y) { y = Abs(x)  y = Neg(x) }", "'y' is defined twice"),
        ("(float[2] x) => (y, z) { y, z = Abs(x) }", "gives 1 outputs, but names 2"),
        ("(float[2] x) => (int64[2] y) { y = Abs(x) }", "[output 'y']:1:1: error: is declared as"),
        ("(uint16[2] x) => (y) { y = Abs(x) }", "[input 'x']:1:1: error: Sluice lacks the element"),
        ("(float[] x) => (y) { y = Abs(x) }", "must declare its element type and its rank"),
        ("(float[2] x, int64[R] s) => (y) { y = Reshape(x, s) }", "must have a fixed length"),
        ("(float[5] x) => (a, b) { a, b = Split<split = [2, 2]>(x) }", "must add up"),
        ("(float[2, 0] x, int64[44] a) => (y) { y = ReduceL1(x, a) }", "cannot reduce 44 axes"),
        (f"(float[{'1, ' * 32}1] x) => (y) {{ y = Abs(x) }}", "at most 32 axes, got 33"),
        (
            """(float[2] x, bool c) => (y) { r = If(c) <then_branch = t () => (a) { a = Abs(x) },
              else_branch = e () => (b) { b = ReduceSum<keepdims = 0>(x) }>  y = Shape(r) }""",
            "[Shape 'y']:2:1: error: the branches of an If give this value 0 or 1 axes",
        ),
    ],
)
def test_errors_name_the_place_and_the_cause(refusal, graph, message):
    assert message in refusal(parse(graph))


def test_a_later_opset_is_refused(refusal):
    assert "opset 99" in refusal(parse("(float x) => (y) { y = Abs(x) }", 99))


def external(**entries):
    model = scaling()
    weights = model.graph.initializer[0]
    weights.ClearField("raw_data")
    weights.data_location = TensorProto.EXTERNAL
    for key, value in entries.items():
        weights.external_data.add(key=key, value=str(value))
    return model


@pytest.fixture
def data(save, tmp_path):
    """The weights at offset 5, in the model's folder and outside it, and links to both."""
    folder = tmp_path / "model"
    (folder / "parts").mkdir()
    for path in (folder / "parts" / "w.bin", tmp_path / "outside.bin"):
        path.write_bytes(b"front" + WEIGHTS.tobytes())
    (folder / "near").symlink_to("parts/w.bin")
    (folder / "far").symlink_to("../outside.bin")
    (folder / "up").symlink_to("..")


@pytest.mark.usefixtures("data")
@pytest.mark.parametrize("location", ["parts/w.bin", "near"])
def test_external_data_is_read_from_the_models_folder(save, location):
    program = sluice.compile(save(external(location=location, offset=5, length=24)))
    np.testing.assert_array_equal(program(np.eye(2, dtype="f")), WEIGHTS)


@pytest.mark.usefixtures("data")
def test_other_external_data_is_refused(refusal, tmp_path):
    for location in (tmp_path / "outside.bin", "../outside.bin", "far", "up/outside.bin", ""):
        assert "must lie in the model's folder" in refusal(external(location=location, offset=5))
    for entries, message in [
        ({"location": "absent"}, "cannot open"),
        ({"location": "parts"}, "not a regular file"),
        ({"location": "near", "offset": 6}, "has only 29"),
        ({"location": "near", "offset": 2**64 - 1}, "has only 29"),
        ({"location": "near", "offset": -1}, "must be a number of bytes"),
        ({"location": "near", "length": 29}, "takes 24 bytes"),
    ]:
        assert message in refusal(external(**entries))


@pytest.mark.parametrize("dims", [[2, 4], [-2, -3], [2**62, 2**62], [2**31]])
def test_a_shape_that_does_not_fit_the_data_is_refused(refusal, dims):
    model = scaling()
    model.graph.initializer[0].dims[:] = dims
    assert "[initializer 'w']" in refusal(model)


def test_endless_nesting_is_refused(refusal):
    def field(number, content):
        length = [len(content) >> shift & 127 | 128 for shift in (0, 7, 14)]
        return bytes([number << 3 | 2, *length, 0]) + content

    graph = b""
    for _ in range(20_000):
        graph = field(1, field(5, field(6, graph)))
    assert "damaged" in refusal(field(7, graph))


def test_damage_is_never_a_crash(save, refusal, rng):
    whole = parse("""(float[N, 4] x) => (y) <int64[2] s = {-1, 2}, int64[1] a = {1}> {
      r = Reshape(x, s)
      t = Transpose<perm = [1, 0]>(r)  y = ReduceMax(t, a) }""").SerializeToString()
    for length in range(len(whole)):
        assert "error" in refusal(whole[:length])
    for place in range(len(whole)):
        changed = whole[:place] + rng.bytes(1) + whole[place + 1 :]
        with contextlib.suppress(sluice.CompileError):
            sluice.compile(save(changed), target="cpu")
