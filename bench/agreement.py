"""Checks one step against eager PyTorch, in float64 where sums are long.

A check runs the step itself, since it needs the state before and after. A difference raises
AssertionError. `slack` widens the tolerances of sums.
"""

from collections.abc import Callable
from typing import TypeAlias

import torch
from torch import Tensor
from torch.testing import assert_close

from bench.inputs import Tensors
from bench.workloads import (
    CONFIDENCE,
    detect_step,
    embedding_step,
    filter_step,
    logistic_step,
    mixed_embedding_step,
    power_of,
    pull_step,
)

Run: TypeAlias = Callable[[], Tensors]

# A selection may differ from the float64 reference where that is this near its threshold.
MARGIN = 1e-5


def _widened(tensors: Tensors) -> Tensors:
    return tuple(tensor.double() if tensor.is_floating_point() else tensor for tensor in tensors)


def _watched_rows(table: Tensor, ids: Tensor) -> Tensor:
    """The reference gets only the rows in use, and some others that must stay as they are."""
    return torch.unique(torch.cat([ids.flatten(), (ids.flatten() + 1) % len(table)]))


def _check_embedding(run: Run, inputs: Tensors, slack: float) -> None:
    table, m, v, head, ids, labels = inputs
    rows = _watched_rows(table, ids)
    exact = _widened((table[rows], m[rows], v[rows], head, torch.searchsorted(rows, ids), labels))
    assert_close(run()[0], embedding_step(*exact)[0].float(), rtol=slack * 1e-5, atol=1e-6)
    assert_close(m[rows], exact[1].float(), rtol=slack * 1e-3, atol=slack * 1e-7)
    assert_close(v[rows], exact[2].float(), rtol=slack * 1e-3, atol=slack * 1e-12)
    # Adam divides by the gradient's size, which magnifies the rounding of sums that cancel.
    is_clear = (exact[2] == 0) | (exact[2] > 1e-13)
    assert_close(table[rows][is_clear], exact[0][is_clear].float(), rtol=1e-5, atol=slack * 1e-5)


def _check_mixed_embedding(run: Run, inputs: Tensors, _slack: float) -> None:
    """A gradient may be rounded to 16 bits, so each state's change is compared by its norm."""
    *states, head, ids, labels = inputs
    rows = _watched_rows(states[0], ids)
    before = [state[rows] for state in states]
    expected = [state.clone() for state in before]
    batch: Tensors = head, torch.searchsorted(rows, ids), labels
    (loss,) = mixed_embedding_step(*expected, *batch)
    assert_close(run()[0], loss, rtol=1e-2, atol=1e-6)
    after = [state[rows] for state in states]
    assert_close(after[0], after[1].to(after[0].dtype), rtol=0, atol=0)
    for old, new, reference in zip(before[1:], after[1:], expected[1:], strict=True):
        error = (new - reference).norm() / (reference - old).norm()
        assert error < 0.05, f"a state's change is off by {error:.1%}"


def _check_pull(run: Run, inputs: Tensors, _slack: float) -> None:
    table, ids = inputs
    assert_close(run(), pull_step(table.to(ids.device), ids), rtol=0, atol=0)


def _check_filter(run: Run, inputs: Tensors, _slack: float) -> None:
    x, score, cut = inputs
    confident, probs = run()
    expected, _ = filter_step(*inputs)
    all_probs = x[score < cut].softmax(1)
    # Among millions of rows, a few are so near the threshold that rounding decides.
    is_clear = (all_probs.amax(1) - CONFIDENCE).abs() > 1e-6
    assert_close(confident, torch.unique(confident))
    assert len(confident) == 0 or 0 <= confident[0] <= confident[-1] < len(all_probs)
    assert_close(confident[is_clear[confident]], expected[is_clear[expected]])
    assert_close(probs, all_probs[confident], rtol=1e-5, atol=1e-7)


def _check_detect(run: Run, inputs: Tensors, _slack: float) -> None:
    found = run()
    if not found[-1].is_floating_point():
        boxes, counts = found
        found = boxes.split(counts.tolist())
    for image, proposals in zip(range(len(inputs[0])), found, strict=True):
        anchors, deltas, scores = (tensor[image : image + 1] for tensor in inputs)
        # Rounding decides overlaps near the threshold, and the order of equal scores is open.
        ranks = -scores.argsort(dim=1, descending=True, stable=True).argsort(dim=1).float()
        readings = [(anchors, deltas, ranks), (anchors, deltas, scores)]
        references = (detect_step(*each)[0] for each in (*readings, _widened(readings[0])))
        assert any(
            proposals.shape == each.shape and torch.allclose(proposals, each.float(), atol=1e-2)
            for each in references
        ), f"the proposals of image {image} differ"


def _check_logistic(run: Run, inputs: Tensors, slack: float) -> None:
    exact = _widened(inputs)
    expected_touched, expected_grad = logistic_step(*exact)
    touched, grad = run()
    assert_close(touched, expected_touched)
    # As the weights settle, a feature's millions of terms cancel, but their rounding errors stay.
    _, _, columns, values, _ = exact
    magnitude = float(torch.bincount(columns, values.abs()).max())
    atol = 1e-3 + 1e-8 * magnitude
    assert_close(grad, expected_grad.float(), rtol=slack * 1e-4, atol=slack * atol)
    assert_close(inputs[0], exact[0].float(), rtol=slack * 1e-6, atol=slack * 1e-7)


def _check_peaks(run: Run, inputs: Tensors, _slack: float) -> None:
    where, found = run()
    power = power_of(*_widened(inputs))
    excess = power / (5 * power.mean(1, keepdim=True)) - 1
    assert torch.all((where >= 0) & (where < where.new_tensor(power.shape)))
    is_chosen = torch.zeros_like(power, dtype=torch.bool)
    is_chosen[where[:, 0], where[:, 1]] = True
    assert_close(where, is_chosen.nonzero())
    assert torch.all((is_chosen == (excess > 0)) | (excess.abs() < MARGIN))
    assert_close(found, power[is_chosen].float(), rtol=1e-4, atol=0)


CHECKS: dict[str, Callable[[Run, Tensors, float], None]] = {
    "embedding": _check_embedding,
    "mixed_embedding": _check_mixed_embedding,
    "pull": _check_pull,
    "host_pull": _check_pull,
    "filter": _check_filter,
    "detect": _check_detect,
    "logistic": _check_logistic,
    "peaks": _check_peaks,
}
