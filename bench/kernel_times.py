"""The kernels of a step and their times, as they run inside its graph."""

import re
import statistics
from collections.abc import Sequence

from torch.profiler import DeviceType, ProfilerActivity, profile

from bench.figures import Kernel
from bench.timing import Call, sample_microseconds, wait_for_gpu

ROUNDS = 3


def _short_name(signature: str) -> str:
    """Leaves out namespaces, parameters, and the casts in template arguments."""
    name = re.sub(r"^void |\(anonymous namespace\)::|\w+::", "", signature)
    return re.sub(r"\([^()]*\)", "", name)[:90].strip()


def kernel_times(calls: Sequence[Call]) -> list[Kernel]:
    """Medians over the calls, which must all launch as many kernels.

    A kernel with a programmatic dependency starts early, so its time includes a wait.
    The profiler slows this process's later launches.
    """
    sample_microseconds(calls, steps=1)
    with profile(activities=[ProfilerActivity.CUDA]) as profiler:
        for call in ROUNDS * list(calls):
            call()
            wait_for_gpu()
    events = [event for event in profiler.events() if event.device_type == DeviceType.CUDA]
    events.sort(key=lambda event: event.time_range.start)
    per_step, surplus = divmod(len(events), ROUNDS * len(calls))
    if surplus or not events:
        raise RuntimeError(f"{ROUNDS * len(calls)} steps ran {len(events)} kernels in all")
    steps = [events[first : first + per_step] for first in range(0, len(events), per_step)]
    origins = [step[0].time_range.start for step in steps]
    # Kernels on two streams start in either order.
    by_name = (sorted(step, key=lambda event: event.name) for step in steps)
    kernels = [
        Kernel(
            name=_short_name(runs[0].name),
            start_us=statistics.median(
                run.time_range.start - origin for run, origin in zip(runs, origins, strict=True)
            ),
            us=statistics.median(run.time_range.elapsed_us() for run in runs),
            is_kernel=not runs[0].name.startswith(("Memcpy", "Memset")),
        )
        for runs in zip(*by_name, strict=True)
    ]
    return sorted(kernels, key=lambda kernel: kernel["start_us"])
