"""Runs a workload in JAX, on copies of PyTorch's inputs."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import torch
from torch import Tensor

from bench.cases import Case
from bench.figures import Finding
from bench.inputs import Tensors
from bench.padded_jax import STEPS, Arrays
from bench.runner import Runner, without_padding
from bench.timing import wait_for_gpu


def _narrowed(tensor: Tensor) -> Tensor:
    return tensor if tensor.is_floating_point() else tensor.int()


def _to_jax(tensor: Tensor) -> jax.Array:
    narrow = _narrowed(tensor)
    wait_for_gpu()
    return jnp.copy(jax.dlpack.from_dlpack(narrow)).block_until_ready()


def _to_torch(array: jax.Array) -> Tensor:
    tensor = torch.from_dlpack(array)
    return tensor if tensor.is_floating_point() else tensor.long()


@functools.cache
def _jitted(workload: str) -> Any:
    function, states = STEPS[workload]
    return jax.jit(function, donate_argnums=tuple(range(states)))


def precompile(case: Case, inputs: Tensors) -> Any:
    """Fills the cache that calls use, with no copy of the inputs."""
    placement = jax.sharding.SingleDeviceSharding(jax.devices()[0])
    types = (jnp.float32 if tensor.is_floating_point() else jnp.int32 for tensor in inputs)
    shapes = (
        jax.ShapeDtypeStruct(tuple(tensor.shape), element, sharding=placement)
        for tensor, element in zip(inputs, types, strict=True)
    )
    return _jitted(case.workload).lower(*shapes).compile()


def padded(case: Case, sets: list[Tensors]) -> Runner:
    step: Callable[..., Arrays] = _jitted(case.workload)
    states = STEPS[case.workload].states
    copy_once = functools.cache(_to_jax)
    batches = [tuple(map(copy_once, inputs[states:])) for inputs in sets]
    state = tuple(map(_to_jax, sets[0][:states]))

    def call(batch: Arrays) -> Arrays:
        nonlocal state
        results = step(*state, *batch)
        state = results[:states]
        # JAX may not have launched everything yet, so a wait for the GPU is not enough.
        results[-1].block_until_ready()
        return results

    def run(index: int) -> Tensors:
        results = tuple(map(_to_torch, call(batches[index])))
        for tensor, updated in zip(sets[index], results[:states], strict=False):
            tensor.copy_(updated)
        exact = tuple(result.clone() for result in without_padding(results[states:]))
        wait_for_gpu()
        return exact

    def memory() -> Finding:
        sizes = precompile(case, sets[0]).memory_analysis()
        results = sizes.output_size_in_bytes - sizes.alias_size_in_bytes
        return Finding(peak_bytes=sizes.temp_size_in_bytes + results)

    return Runner([functools.partial(call, batch) for batch in batches], run, memory)
