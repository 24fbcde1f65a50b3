"""What a call costs from Python. It has the inputs and the method of Overhead.cpp."""

import ctypes
import statistics
import time

import torch

import sluice
from bench.paths import EXAMPLES
from bench.timing import Call, cuda_driver

ROWS, WIDTH, COUNT = 100_000, 64, 8192
STEPS = 3000


def call_microseconds() -> dict[str, list[float]]:
    """For each way to launch, the time until it returns and until it has finished."""
    program = sluice.compile(EXAMPLES / "pull.mlir")
    table = torch.ones(ROWS, WIDTH, device="cuda")
    ids = torch.arange(COUNT, device="cuda") ** 2 % ROWS
    bound = program.bind(table, ids)
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    handle = stream.cuda_stream
    with torch.cuda.graph(graph, stream=stream):
        bound(stream=handle)

    driver, raw_stream = cuda_driver(), ctypes.c_void_p(handle)
    executable = ctypes.c_void_p(graph.raw_cuda_graph_exec())
    if error := driver.cuGraphLaunch(executable, raw_stream):
        raise RuntimeError(f"cuGraphLaunch failed with error {error}")
    launches: dict[str, Call] = {
        "bare graph": lambda: driver.cuGraphLaunch(executable, raw_stream),
        "bound call": lambda: bound(stream=handle),
        "plain call": lambda: program(table, ids, stream=handle),
    }
    samples: dict[str, list[tuple[float, float]]] = {name: [] for name in launches}
    for _ in range(STEPS):
        for name, launch in launches.items():
            start = time.perf_counter()
            launch()
            returned = time.perf_counter()
            driver.cuStreamSynchronize(raw_stream)
            samples[name].append((returned - start, time.perf_counter() - start))
    program.wait()
    return {
        name: [1e6 * statistics.median(times) for times in zip(*pairs, strict=True)]
        for name, pairs in samples.items()
    }
