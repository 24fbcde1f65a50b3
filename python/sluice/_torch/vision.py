"""Keeps torchvision's `batched_nms` whole. It is Python that branches and loops on its data."""

import functools
import sys

import torch
from torch import Tensor


def keep_whole() -> None:
    if "torchvision.ops.boxes" in sys.modules:
        _register()


@functools.cache
def _register() -> None:
    original = sys.modules["torchvision.ops.boxes"].batched_nms

    # Other back ends see this op too, and run the original.
    def compute(boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float) -> Tensor:
        return original(boxes, scores, idxs, iou_threshold)

    def describe(boxes: Tensor, *_: object) -> Tensor:
        return boxes.new_empty(torch.library.get_ctx().new_dynamic_size(), dtype=torch.int64)

    def trace(boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float) -> Tensor:
        return torch.ops.sluice.batched_nms(boxes.detach(), scores.detach(), idxs, iou_threshold)

    torch.library.custom_op("sluice::batched_nms", compute, mutates_args=()).register_fake(describe)
    torch.compiler.substitute_in_graph(original)(trace)
