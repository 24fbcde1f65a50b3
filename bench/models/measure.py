"""Builds a row's model and inputs, checks a contender against float64, and times it."""

import copy
import functools
import statistics
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

import sluice
from bench.cases import Case
from bench.figures import Finding, mismatch_of
from bench.inputs import DEVICE, INPUT_SETS, Tensors
from bench.kernel_times import kernel_times
from bench.models.rows import DLRM_LAYERS
from bench.timing import Call, sample_microseconds, wait_for_gpu
from examples.torch.dlrm import DENSE_FEATURES, SPARSE_FEATURES, Dlrm
from examples.torch.moe import MixtureOfExperts

# Of a result's spread over the batch, and of a router's score.
TOLERANCES = {torch.float32: 1e-4, torch.bfloat16: 0.1}

CONTENDERS: dict[str, Callable[[nn.Module, Tensors], Callable[..., Any]]] = {
    "eager": lambda model, _: model,
    "compiled": lambda model, _: torch.compile(model),
    "from_torch": sluice.from_torch,
    "backend": lambda model, _: torch.compile(model, backend="sluice", fullgraph=True),
}


def model_and_inputs(case: Case) -> tuple[nn.Module, list[Tensors]]:
    """The same in every process."""
    torch.manual_seed(0)
    dtype = getattr(torch, case.table_type)

    def draw_inputs() -> Tensors:
        if case.workload == "moe":
            return (torch.randn(case.batch, case.width, dtype=dtype),)
        ids = torch.randint(case.rows, (SPARSE_FEATURES, case.batch, case.length))
        return torch.randn(case.batch, DENSE_FEATURES, dtype=dtype), ids

    with torch.device(DEVICE):
        is_moe = case.workload == "moe"
        model = (
            MixtureOfExperts(case.width, case.length)
            if is_moe
            else Dlrm(case.rows, *DLRM_LAYERS[case.scale])
        )
        return model.to(dtype).requires_grad_(False), [draw_inputs() for _ in range(INPUT_SETS)]


def check(result: Tensor, exact_model: nn.Module, inputs: Tensors) -> None:
    """`exact_model` is in float64. A difference raises AssertionError."""
    tolerance = TOLERANCES[result.dtype]
    inputs = tuple(each.double() if each.is_floating_point() else each for each in inputs)
    expected = exact_model(*inputs)
    if isinstance(exact_model, MixtureOfExperts):
        # Rounding decides between experts of nearly equal scores.
        scores = exact_model.router(*inputs).topk(3).values
        is_clear = scores[:, 1] - scores[:, 2] > tolerance / 4
        result, expected = result[is_clear], expected[is_clear]
    allowed = tolerance * float(expected.std())
    torch.testing.assert_close(result.double(), expected, rtol=0, atol=allowed)


class Measurer:
    """Serves one row."""

    def __init__(self) -> None:
        torch.set_grad_enabled(False)
        self._row = functools.cache(model_and_inputs)
        self._calls: dict[str, list[Call]] = {}

    def prepare(self, case: Case, task: str) -> None:
        if task in CONTENDERS and task not in self._calls:
            model, sets = self._row(case)
            function = CONTENDERS[task](model, sets[0])
            # Shapes turn dynamic once they have changed, so every set takes part in compiling.
            for inputs in sets:
                function(*inputs)
            self._calls[task] = [functools.partial(function, *inputs) for inputs in sets]

    def measure(self, case: Case, task: str) -> Finding:
        if task == "kernels":
            return Finding(kernels=kernel_times(self._calls["from_torch"]))
        self.prepare(case, task)
        model, sets = self._row(case)
        finding = Finding(us=statistics.median(sample_microseconds(self._calls[task])))
        exact_model = copy.deepcopy(model).double()
        try:
            for call, inputs in zip(self._calls[task], sets, strict=True):
                check(torch.from_dlpack(call()), exact_model, inputs)
        except AssertionError as error:
            finding["mismatch"] = mismatch_of(error)
        return finding

    def verify(self) -> None:
        wait_for_gpu()
