import re

import numpy as np
import pytest

from bench.paths import EXAMPLES
from sluice import Error
from support.checks import assert_close, assert_same
from support.detection import detect_step, make_anchors, nms, propose
from support.elements import ELEMENTS
from support.spelling import NO_SYNC, program, tensor

IDS, BATCH = "tensor<?xi64>", "tensor<?x?x4xf32>"
SHAPES = [(0, 5), (3, 0), (1, 1), (2, 127), (3, 128), (2, 129), (40, 6), (1, 1100)]
# A float32 selection must be that of the float64 reference unless it is this near to a threshold.
DOUBT = 1e-5


def scatter(rng, *shape, dtype=np.float32):
    corner = rng.uniform(0, 30, (*shape, 2))
    return np.concatenate([corner, corner + rng.uniform(5, 20, (*shape, 2))], -1).astype(dtype)


def tied_scores(rng, *shape, dtype=np.float32):
    return rng.choice([np.nan, -np.nan, -np.inf, -1, -0.0, 0, 0.5, 2, np.inf], shape).astype(dtype)


def assert_all_same(actual, expected):
    for got, wanted in zip(actual, expected, strict=True):
        assert_same(got, wanted)


def batch_nms(clauses, **operands):
    body = f"%kept, %counts = graph.nms %boxes threshold %t {clauses} : {BATCH} -> {IDS}, {IDS}"
    return program({"boxes": BATCH, "t": "f32", **operands}, body, kept=IDS, counts=IDS)


def image_nms(element):
    boxes, scores = f"tensor<?x4x{element}>", tensor(1, element)
    body = f"""%kept, %count = graph.nms %boxes threshold %t scores(%s : {scores})
        : {boxes} -> {IDS}, tensor<i64>"""
    arguments = {"boxes": boxes, "t": "f64" if element == "f64" else "f32", "s": scores}
    return program(arguments, body, kept=IDS, count="tensor<i64>")


def test_an_overlap_equal_to_the_threshold_does_not_suppress(build):
    run = build(image_nms("f32"), *NO_SYNC)
    boxes, scores = np.float32([[0, 0, 2, 1], [0, 0, 1, 1]]), np.float32([0.9, 0.8])
    assert_all_same(run(boxes, 0.5, scores), ([0, 1], 2))
    assert_all_same(run(boxes, np.nextafter(np.float32(0.5), 0).item(), scores), ([0], 1))


@pytest.mark.parametrize("element", ["f16", "f32", "f64"])
def test_nms_of_one_image_breaks_ties_by_index_and_puts_nan_first(build, rng, element):
    run = build(image_nms(element), *NO_SYNC)
    dtype = ELEMENTS[element]
    for count in (0, 1, 33, 700):
        # The areas are past the largest f16.
        boxes = 50 * scatter(rng, count, dtype=dtype)
        scores = tied_scores(rng, count, dtype=dtype)
        for threshold in (0.0, 0.4, 1.0):
            wide = boxes.astype(np.promote_types(dtype, np.float32))
            kept, counts = nms(wide[None], threshold, scores[None])
            assert_all_same(run(boxes, threshold, scores), (kept, counts[0]))


def test_nms_with_a_mask_classes_and_a_limit(build, rng):
    scores, mask, ids = tensor(2, "f32"), tensor(2, "i1"), tensor(2, "i32")
    clauses = f"scores(%s : {scores}) valid(%v : {mask}) classes(%c : {ids}) limit %most"
    run = build(batch_nms(clauses, s=scores, v=mask, c=ids, most="index"), *NO_SYNC)
    for shape in SHAPES:
        for share, limit in [(1, 2**62), (0.7, 40), (0, 40), (1, 0)]:
            boxes, valid = scatter(rng, *shape), rng.random(shape) < share
            rest = tied_scores(rng, *shape), valid, rng.integers(-1, 2, shape, np.int32), limit
            assert_all_same(run(boxes, 0.3, *rest), nms(boxes, 0.3, *rest))
    with pytest.raises(Error, match=r":2:18: graph.nms: the limit must not be negative, got -3"):
        run(boxes, 0.3, *rest[:3], -3)
    with pytest.raises(Error, match="axis 1 of 'boxes' is 1099 and axis 1 of 's' is 1100"):
        run(boxes[:, 1:].copy(), 0.3, *rest)


@pytest.mark.parametrize("is_scored", [False, True])
def test_nms_with_a_number_of_valid_boxes(build, rng, is_scored):
    scores, state = tensor(2, "f32"), "!graph.state<?xi64>"
    body = f"""%kept, %counts = graph.nms %boxes threshold %t valid(%v : {IDS})
        {f"scores(%s : {scores})" * is_scored} : {BATCH} -> {IDS}, {IDS}
    graph.write %last, %counts : {state}"""
    arguments = {"boxes": BATCH, "t": "f32", "s": scores, "v": IDS, "last": state}
    run = build(program(arguments, body, kept=IDS), *NO_SYNC)
    for bad in (-1, 8):
        last = np.array([5, 5])
        message = f":2:18: graph.nms: the number of valid boxes must be in [0, 7], got {bad}"
        with pytest.raises(Error, match=re.escape(message)):
            run(scatter(rng, 2, 7), 0.5, tied_scores(rng, 2, 7), np.array([7, bad]), last)
        assert_same(last, [5, 5])
    for images, count in SHAPES:
        boxes, s = scatter(rng, images, count), tied_scores(rng, images, count)
        lengths, last = rng.integers(0, count + 1, images), np.zeros(images, np.int64)
        valid = np.arange(count) < lengths[:, None]
        (kept,) = run(boxes, 0.5, s, lengths, last)
        assert_all_same((kept, last), nms(boxes, 0.5, s if is_scored else None, valid))


def test_nms_with_both_sizes_on_the_device(build, rng):
    scores = tensor(2, "f32")
    body = f"""
    %where = graph.nonzero %boxMask : tensor<?xi1> -> tensor<?x1xi64>
    %columns = tensor.collapse_shape %where [[0, 1]] : tensor<?x1xi64> into {IDS}
    %b0 = graph.boolean_mask %boxes[%imageMask] : {BATCH}, tensor<?xi1> -> {BATCH}
    %s0 = graph.boolean_mask %scores[%imageMask] : {scores}, tensor<?xi1> -> {scores}
    %b = graph.take %b0[%columns] axis 1 : {BATCH}, {IDS} -> {BATCH}
    %s = graph.take %s0[%columns] axis 1 : {scores}, {IDS} -> {scores}
    %t = arith.constant 0.25 : f32
    %kept, %counts = graph.nms %b threshold %t scores(%s : {scores}) : {BATCH} -> {IDS}, {IDS}"""
    masks = {"imageMask": "tensor<?xi1>", "boxMask": "tensor<?xi1>"}
    arguments = {"boxes": BATCH, "scores": scores, **masks}
    run = build(program(arguments, body, kept=IDS, counts=IDS), *NO_SYNC)
    boxes, s = scatter(rng, 6, 900), rng.random((6, 900), np.float32)
    kept, _ = run(boxes * np.nan, s * np.nan, np.ones(6, bool), np.ones(900, bool))
    assert_same(kept, np.arange(5400))
    for images, count in [(2, 140), (0, 9), (3, 0), (1, 1), (5, 20)]:
        rows, columns = rng.permutation(6) < images, rng.permutation(900) < count
        expected = nms(boxes[rows][:, columns], 0.25, s[rows][:, columns])
        assert_all_same(run(boxes, s, rows, columns), expected)


MAP, INFO, ROWS = tensor(4, "f32"), tensor(2, "f32"), tensor(2, "f32")


def proposal(op, settings, prelude=""):
    """With a prelude, that defines the operands from arguments whose names end in 0."""
    clauses = " ".join(
        name if value is True else f"{name} {value}" for name, value in settings.items()
    )
    body = f"""{prelude}%rois, %scores, %counts = graph.{op} %cls, %deltas, %info {clauses}
        : {MAP}, {MAP}, {INFO} -> {ROWS} scores({ROWS}) counts({IDS})"""
    suffix = "0" if prelude else ""
    arguments = {f"cls{suffix}": MAP, f"deltas{suffix}": MAP, f"info{suffix}": INFO}
    if prelude:
        arguments |= {"mask": "tensor<?xi1>", "t": "f32"}
    return program(arguments, body, rois=ROWS, scores=ROWS, counts=IDS)


def feature_maps(rng, images, height, width, anchors, stride):
    cls = rng.integers(0, 200, (images, 2 * anchors, height, width)).astype(np.float32) / 200
    deltas = 0.4 * rng.standard_normal((images, 4 * anchors, height, width), np.float32)
    cls[rng.random(cls.shape) < 0.02] = np.nan
    deltas[rng.random(deltas.shape) < 0.002] = np.nan
    extent = stride * np.array([height, width]) * rng.uniform(0.7, 1, (images, 2))
    return cls, deltas, np.column_stack([extent, rng.uniform(0.5, 2, images)]).astype(np.float32)


def assert_proposals(actual, operands, **settings):
    rois, scores, counts = actual
    each = settings.get("post_n", 300)
    assert (rois.shape, scores.shape) == ((len(counts) * each, 5), (len(counts) * each, 1))
    for image, (count, *parts) in enumerate(zip(counts, *operands, strict=True)):
        boxes, wanted_scores, wanted_count, nearest = propose(*parts, **settings)
        assert nearest > DOUBT, "the case is too near to a threshold"
        rows = slice(image * each, (image + 1) * each)
        assert count == wanted_count
        assert_same(scores[rows, 0], wanted_scores)
        assert_close(rois[rows], np.column_stack([np.full(each, image), boxes]), 2e-4)


def test_the_reference_rounds_anchors_up():
    expected = [[-84, -40, 99, 55], [-56, -56, 71, 71], [-36, -80, 51, 95]]
    assert make_anchors(16, [0.5, 1, 2], [8]).tolist() == expected
    assert make_anchors(32, [0.5], [1]).tolist() == [[-6.5, 4.5, 37.5, 26.5]]


def test_proposal_on_the_worked_example_and_on_bad_operands(build):
    settings = {"post_n": 5, "min_size": 4, "scales": [1.0], "ratios": [1.0]}
    run = build(proposal("proposal", settings), *NO_SYNC)
    cls, deltas = np.zeros((1, 2, 1, 4), np.float32), np.zeros((1, 4, 1, 4), np.float32)
    cls[0, 1, 0], deltas[0, 0, 0, 1], deltas[0, 2, 0, 2] = [0.9, 0.8, 0.95, 0.7], -0.875, -2
    info = np.float32([[16, 56, 1]])
    for operands, message in [
        ((cls, deltas, np.float32([[32, 56, 1]])), "height 32 does not fit a map of 1 rows"),
        ((cls, deltas, np.float32([[16, 80.5, 1]])), "width 80.5 does not fit a map of 4 columns"),
        ((cls, deltas, np.float32([[np.nan, 56, 1]])), "height nan does not fit"),
        ((cls[:, :, :0], deltas[:, :, :0], info), "the feature map must not be empty"),
        ((deltas, deltas, info), "the fixed size is 2 and axis 1 of 'cls' is 4"),
        ([np.repeat(x, 2, 0) for x in (cls, deltas, info)], "the fixed size is 1 and .* is 2"),
    ]:
        with pytest.raises(Error, match=f":2:27: graph.proposal: .*{message}"):
            run(*operands)
    rois, scores, counts = run(cls, deltas, info)
    boxes = np.array([[0, 0, 0, 15, 15], [0, 36.9173, -2, 42.0827, 17], [0, 48, 0, 55, 15]])
    assert_close(rois, boxes[[0, 1, 2, 0, 1]])
    assert_same(scores[:, 0], np.float32([0.9, -1, -1, 0.9, -1]))
    assert_same(counts, [3])


@pytest.mark.parametrize(
    "settings",
    [{}, {"pre_n": -1, "post_n": 70, "stride": 32, "scales": [1.0, 2.5], "iou_loss": True}],
)
def test_multi_proposal(build, rng, settings):
    run = build(proposal("multi_proposal", settings), *NO_SYNC)
    anchors, stride = (6, 32) if settings else (12, 16)
    for images, height, width in [(0, 3, 3), (1, 1, 1), (3, 5, 9), (2, 21, 27)]:
        operands = feature_maps(rng, images, height, width, anchors, stride)
        assert_proposals(run(*operands), operands, **settings)


def test_multi_proposal_of_a_number_of_images_that_is_on_the_device(build, rng):
    prelude = "".join(
        f"%{name} = graph.boolean_mask %{name}0[%mask] : {type_}, tensor<?xi1> -> {type_}\n"
        for name, type_ in [("cls", MAP), ("deltas", MAP), ("info", INFO)]
    )
    settings = {"pre_n": 150, "post_n": 20, "scales": [2.0]}
    run = build(proposal("multi_proposal", {"threshold": "%t", **settings}, prelude), *NO_SYNC)
    operands = feature_maps(rng, 30, 8, 9, 3, 16)
    with pytest.raises(Error, match="height nan"):
        run(*(x * np.nan for x in operands), np.ones(30, bool), 0.5)
    for images, threshold in [(2, 0.3), (0, 0.5), (1, 0.01), (4, 0.9)]:
        mask = rng.permutation(30) < images
        live = [x[mask] for x in operands]
        assert_proposals(run(*operands, mask, threshold), live, threshold=threshold, **settings)


def test_the_detect_example(build, rng):
    run = build((EXAMPLES / "detect.mlir").read_text(), *NO_SYNC)
    for images, count in [(1, 17_100), (3, 7000), (2, 90), (2, 0), (0, 50)]:
        owner = np.arange(count) % 40
        centre = rng.normal(400, 150, (images, 40, 2))[:, owner] + rng.normal(
            0, 12, (images, count, 2)
        )
        extent = rng.lognormal(4, 0.8, (images, 40, 2))[:, owner]
        anchors = np.concatenate([centre, extent], 2, dtype=np.float32)
        deltas = 0.15 * rng.standard_normal((images, count, 4), np.float32)
        scores = rng.standard_normal((images, count), np.float32)
        expected, nearest = detect_step(anchors, deltas, scores)
        assert nearest > DOUBT, "the case is too near to a threshold"
        boxes, counts = run(anchors, deltas, scores)
        assert counts.tolist() == [len(image) for image in expected]
        assert_close(boxes, np.concatenate([np.zeros((0, 4)), *expected]), 1e-4)
