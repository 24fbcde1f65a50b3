"""What each contender offers to the checks and to the clock."""

from collections.abc import Callable
from typing import NamedTuple

from bench.figures import Finding
from bench.inputs import Tensors
from bench.timing import Call


class Runner(NamedTuple):
    # One for each set of inputs.
    calls: list[Call]
    # Runs a step on the set with this index, leaves the new state in it, and gives exact results.
    run: Callable[[int], Tensors]
    memory: Callable[[], Finding] = Finding


def without_padding(results: Tensors) -> Tensors:
    """Cuts padded results to the count that follows them. A lone result is not padded."""
    *padded, count = results
    return tuple(result[: int(count)] for result in padded) or results
