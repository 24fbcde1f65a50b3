"""The workloads' inputs as NumPy and SciPy values, in the order of examples/NAME.mlir."""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse
import scipy.special
from numpy.random import Generator
from numpy.typing import NDArray

from bench.cases import Case

Array: TypeAlias = NDArray[Any]
Inputs: TypeAlias = tuple[Any, ...]


def _normal(rng: Generator, *shape: int) -> Array:
    return rng.standard_normal(shape, np.float32)


def _labels(rng: Generator, count: int) -> Array:
    return rng.integers(0, 2, count).astype(np.float32)


def _skewed_ids(rng: Generator, rows: int, *shape: int) -> Array:
    """Power-law ids as in click logs, scattered over the table."""
    return (rows ** rng.random(shape)).astype(np.int64) * 2654435761 % rows


@functools.lru_cache(maxsize=1)
def _table(rows: int, width: int) -> Array:
    """All sets of inputs share their state, as the steps of a training run do."""
    table = np.random.default_rng(0).random((rows, width), np.float32)
    table -= 0.5
    table /= 3
    return table


@functools.lru_cache(maxsize=1)
def _moments(rows: int, width: int) -> tuple[Array, Array]:
    return np.zeros((rows, width), np.float32), np.zeros((rows, width), np.float32)


def _embedding(case: Case, rng: Generator) -> Inputs:
    state = _table(case.rows, case.width), *_moments(case.rows, case.width)
    ids = _skewed_ids(rng, case.rows, case.batch, case.length)
    return *state, _normal(rng, case.width), ids, _labels(rng, case.batch)


def _pull(case: Case, rng: Generator) -> Inputs:
    return _table(case.rows, case.width), _skewed_ids(rng, case.rows, case.batch)


def _filter(case: Case, rng: Generator) -> Inputs:
    score = rng.random(case.batch, np.float32)
    return _normal(rng, case.batch, case.width), score, np.array(case.kept, np.float32)


def _detect(case: Case, rng: Generator) -> Inputs:
    images, count = case.batch, case.length
    # Boxes cluster around 40 objects an image, so that suppression has real work.
    owner = np.arange(count) % 40
    objects = (400 + 150 * _normal(rng, images, 40, 2))[:, owner]
    centre = objects + 12 * _normal(rng, images, count, 2)
    extent = np.exp(4.5 + 0.5 * _normal(rng, images, 40, 2))[:, owner]
    # NumPy's fastest sort leaves the order of equal scores open, so none are equal.
    quantiles = scipy.special.ndtri((np.arange(count) + 0.5) / count).astype(np.float32)
    scores = np.stack([rng.permutation(quantiles) for _ in range(images)])
    anchors = np.ascontiguousarray(np.concatenate([centre, extent], 2))
    return anchors, 0.15 * _normal(rng, images, count, 4), scores


def _logistic(case: Case, rng: Generator) -> Inputs:
    columns = np.sort(_skewed_ids(rng, case.rows, case.batch, case.length), 1).ravel()
    parts = _normal(rng, len(columns)), columns, np.arange(case.batch + 1) * case.length
    x = scipy.sparse.csr_array(parts, shape=(case.batch, case.rows))
    return _table(case.rows, 1).ravel(), x, _labels(rng, case.batch)


def _peaks(case: Case, rng: Generator) -> Inputs:
    window = np.hanning(case.length + 1)[:-1].astype(np.float32)
    return _normal(rng, case.batch, case.length), window


MAKERS: dict[str, Callable[[Case, Generator], Inputs]] = {
    "embedding": _embedding,
    "pull": _pull,
    "host_pull": _pull,
    "filter": _filter,
    "detect": _detect,
    "logistic": _logistic,
    "peaks": _peaks,
}
