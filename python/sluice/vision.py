"""Object detection, inside `sluice.jit`. See docs/ops.md for each op."""

from collections.abc import Sequence

from sluice._tracing.operands import Operand, Size, array_of, maybe, maybe_size, value_of
from sluice._tracing.trace import graph
from sluice._tracing.tracer import Tracer, wrap

__all__ = ["nms", "proposal"]


def nms(
    boxes: Operand,
    threshold: Operand,
    *,
    scores: Operand = None,
    valid: Operand = None,
    classes: Operand = None,
    limit: Size = None,
) -> tuple[Tracer, Tracer]:
    """Non-maximum suppression in one image, or in each of a batch.

    Gives the survivors' positions in `boxes.reshape(-1, 4)`, and their number in each image.
    """
    options = maybe(scores), maybe(valid), maybe(classes), maybe_size(limit)
    kept, counts = graph().nms(array_of(boxes), value_of(threshold), *options)
    return wrap(kept), wrap(counts)


def proposal(
    scores: Operand,
    deltas: Operand,
    image_info: Operand,
    *,
    threshold: Operand = 0.7,
    pre_n: int = 6000,
    post_n: int = 300,
    min_size: int = 16,
    stride: int = 16,
    scales: Sequence[float] = (4, 8, 16, 32),
    ratios: Sequence[float] = (0.5, 1, 2),
    iou_loss: bool = False,
) -> tuple[Tracer, Tracer, Tracer]:
    """Faster R-CNN's regions for a batch, their scores, and the survivors' number in each image."""
    scores, deltas, image_info = map(array_of, (scores, deltas, image_info))
    options = pre_n, post_n, min_size, stride, scales, ratios, iou_loss
    results = graph().proposal(scores, deltas, image_info, value_of(threshold), *options)
    regions, kept_scores, counts = map(wrap, results)
    return regions, kept_scores, counts
