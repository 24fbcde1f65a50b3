"""Makes torchvision's suppression traceable."""

import contextlib
import functools
import sys
from collections.abc import Iterator
from unittest import mock

import torch
from torch import Tensor
from torch._library.simple_registry import singleton as fake_kernels


@contextlib.contextmanager
def traceable() -> Iterator[None]:
    if "torchvision.ops.boxes" not in sys.modules:
        yield
        return
    _keep_batched_nms_whole()
    # torchvision declares that `nms` keeps two boxes or more, and tracing would count on that.
    with mock.patch.object(fake_kernels.find("torchvision::nms").fake_impl.kernel, "func", _kept):
        yield


def _kept(boxes: Tensor, *_: object) -> Tensor:
    return boxes.new_empty(torch.library.get_ctx().new_dynamic_size(), dtype=torch.int64)


@functools.cache
def _keep_batched_nms_whole() -> None:
    """It is Python that branches and loops on its data."""
    original = sys.modules["torchvision.ops.boxes"].batched_nms

    # Other back ends see this op too, and run the original.
    def compute(boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float) -> Tensor:
        return original(boxes, scores, idxs, iou_threshold)

    def trace(boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float) -> Tensor:
        return torch.ops.sluice.batched_nms(boxes.detach(), scores.detach(), idxs, iou_threshold)

    torch.library.custom_op("sluice::batched_nms", compute, mutates_args=()).register_fake(_kept)
    torch.compiler.substitute_in_graph(original)(trace)
