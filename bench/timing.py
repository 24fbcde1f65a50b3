"""The one clock of every benchmark: wall time from a call until the device has finished."""

import ctypes
import functools
import gc
import statistics
import time
from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

Call: TypeAlias = Callable[[], object]
Result = TypeVar("Result")

WARM_UP_ROUNDS = 3
# A slow call gets fewer steps, but never fewer than this.
LEAST_STEPS = 20
PATIENCE_SECONDS = 0.25


@functools.cache
def cuda_driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def wait_for_gpu() -> None:
    """Waits for every stream of this thread's GPU, whichever library filled it."""
    if error := cuda_driver().cuCtxSynchronize():
        raise RuntimeError(f"cuCtxSynchronize failed with error {error}")


def wait_for_nothing() -> None:
    """For calls that have finished when they return."""


def time_once(call: Callable[[], Result]) -> tuple[Result, float]:
    """Its result and its seconds, on an idle GPU."""
    wait_for_gpu()
    start = time.perf_counter()
    result = call()
    wait_for_gpu()
    return result, time.perf_counter() - start


def _time_round(calls: Sequence[Call], finish: Call) -> list[float]:
    times = []
    for call in calls:
        start = time.perf_counter()
        results = call()
        finish()
        times.append(1e6 * (time.perf_counter() - start))
        del results
    return times


def sample_microseconds(
    calls: Sequence[Call], finish: Call = wait_for_gpu, steps: int = 100
) -> list[float]:
    """Lets `calls`, one for each set of inputs, take turns. Each is timed equally often."""
    finish()
    for _ in range(WARM_UP_ROUNDS):
        _time_round(calls, finish)
    deadline = time.perf_counter() + PATIENCE_SECONDS
    times: list[float] = []
    gc.disable()
    try:
        while len(times) < steps and (len(times) < LEAST_STEPS or time.perf_counter() < deadline):
            times += _time_round(calls, finish)
    finally:
        gc.enable()
    return times


def median_microseconds(
    calls: Sequence[Call], finish: Call = wait_for_gpu, steps: int = 100
) -> float:
    return statistics.median(sample_microseconds(calls, finish, steps))
