"""Makes the inputs of a case on the device. Its sets share their tables, as steps of a job do."""

import math
from collections.abc import Callable
from typing import TypeAlias

import torch
from torch import Tensor

from bench.cases import Case, batch_sizes

Tensors: TypeAlias = tuple[Tensor, ...]

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# Inputs take turns, so that addresses and counts change from step to step, as they do in use.
INPUT_SETS = 4


def _generator(seed: int) -> torch.Generator:
    return torch.Generator(DEVICE).manual_seed(seed)


def _randn(seed: int, *shape: int) -> Tensor:
    return torch.randn(shape, device=DEVICE, generator=_generator(seed))


def _ids(case: Case, seed: int, *shape: int) -> Tensor:
    """Skewed ids follow a power law, as in click logs, and are scattered over the table."""
    chance = torch.rand(shape, dtype=torch.float64, device=DEVICE, generator=_generator(seed))
    if case.ids == "skewed":
        return (chance * math.log(case.rows)).exp().long() * 2654435761 % case.rows
    hot_share = {"uniform": 0, "half one id": 0.5, "all one id": 1}[case.ids]
    others = torch.randint(case.rows, shape, device=DEVICE, generator=_generator(seed + 99))
    return others.masked_fill(chance < hot_share, (case.rows // 3 + seed) % case.rows)


def _labels(case: Case, seed: int) -> Tensor:
    return (_randn(seed + 50, case.batch) > 0).float()


def _shared(case: Case) -> Tensors:
    """The leading arguments, which every step has in common."""
    if case.workload == "embedding":
        table = _randn(0, case.rows, case.width).mul_(0.1)
        shared = table, torch.zeros_like(table), torch.zeros_like(table), _randn(1, case.width)
        is_mixed = case.step == "mixed_embedding"
        return (table.to(getattr(torch, case.table_type)), *shared) if is_mixed else shared
    if case.workload in ("pull", "host_pull"):
        table = _randn(0, case.rows, case.width).to(getattr(torch, case.table_type))
        if case.workload == "host_pull" and DEVICE == "cuda":
            table = torch.empty_like(table, device="cpu", pin_memory=True).copy_(table)
        return (table,)
    return (0.1 * _randn(0, case.rows),) if case.workload == "logistic" else ()


def _embedding_batch(case: Case, seed: int) -> Tensors:
    return _ids(case, seed, case.batch, case.length), _labels(case, seed)


def _pull_batch(case: Case, seed: int) -> Tensors:
    return (_ids(case, seed, case.batch),)


def _filter_batch(case: Case, seed: int) -> Tensors:
    score = torch.special.ndtr(_randn(seed + 99, case.batch))
    return _randn(seed, case.batch, case.width), score, torch.tensor(case.kept, device=DEVICE)


def _detect_batch(case: Case, seed: int) -> Tensors:
    images, anchors = case.batch, case.length
    # Boxes cluster around 40 objects an image, so that suppression has real work.
    owner = torch.arange(anchors, device=DEVICE) % 40
    centre = (400 + 150 * _randn(seed, images, 40, 2))[:, owner]
    centre += 12 * _randn(seed + 1, images, anchors, 2)
    extent = (4.5 + 0.5 * _randn(seed + 2, images, 40, 2)).exp()[:, owner]
    deltas = 0.15 * _randn(seed + 3, images, anchors, 4)
    return torch.cat([centre, extent], 2), deltas, _randn(seed + 4, images, anchors)


def _logistic_batch(case: Case, seed: int) -> Tensors:
    columns = _ids(case, seed, case.batch, case.length).sort(1).values.flatten()
    offsets = torch.arange(case.batch + 1, device=DEVICE) * case.length
    return offsets, columns, _randn(seed + 1, len(columns)), _labels(case, seed)


def _peaks_batch(case: Case, seed: int) -> Tensors:
    return _randn(seed, case.batch, case.length), torch.hann_window(case.length, device=DEVICE)


_BATCHES: dict[str, Callable[[Case, int], Tensors]] = {
    "embedding": _embedding_batch,
    "pull": _pull_batch,
    "host_pull": _pull_batch,
    "filter": _filter_batch,
    "detect": _detect_batch,
    "logistic": _logistic_batch,
    "peaks": _peaks_batch,
}


def _shortened(case: Case, batch: Tensors, size: int) -> Tensors:
    if case.workload == "logistic":
        offsets, columns, values, labels = batch
        entries = size * case.length
        return offsets[: size + 1], columns[:entries], values[:entries], labels[:size]
    batched = len(batch) - (case.workload in ("filter", "peaks"))
    return (*(tensor[:size] for tensor in batch[:batched]), *batch[batched:])


def input_sets(case: Case, count: int = INPUT_SETS) -> list[Tensors]:
    batches = [_BATCHES[case.workload](case, seed) for seed in range(count)]
    if case.batch_changes:
        sizes = enumerate(batch_sizes(case))
        batches = [_shortened(case, batches[turn % count], size) for turn, size in sizes]
    shared = _shared(case)
    return [(*shared, *batch) for batch in batches]
