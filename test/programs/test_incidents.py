"""Races that other libraries shipped. Each is right as compiled, and wrong without any one wait.

On a GPU, a kernel that stalls makes the race certain. On the CPU the adversary does.
"""

import contextlib
from typing import NamedTuple

import numpy as np
import pytest

from sluice import Error, to_device
from support.checks import assert_same
from support.cuda_driver import Stream
from support.plan_variants import variants_of
from support.running import Context, address_of, compile_text, cuda_available
from support.stall import LATE, LENGTH, STALL, VECTOR

STATE = f"!graph.state<{LENGTH}xi64>"


class Incident(NamedTuple):
    """`@main` takes a state, a vector and the length of the stall."""

    source: str
    # From the state and the vector to the new state and the results.
    meaning: object
    needs: set


INCIDENTS = {
    # Rows of a host table are on their way to a device, while the host wants to overwrite them.
    "copy_is_only_queued": Incident(
        f"""func.func @main(%table: {STATE} {{graph.host}}, %ids: {VECTOR}, %spins: index)
            -> ({VECTOR} {{graph.device = 1}}) {{
          %late = call @late(%ids, %spins) : ({VECTOR}, index) -> {VECTOR}
          %pulled = graph.read %table : {STATE}
          %rows = graph.take %pulled[%late] mode wrap : {VECTOR}, {VECTOR} -> {VECTOR}
          %used = arith.muli %rows, %rows {{graph.device = 1}} : {VECTOR}
          %zeros = arith.constant {{graph.host}} dense<0> : {VECTOR}
          graph.write %table, %zeros {{graph.host}} : {STATE}
          return %used : {VECTOR}
        }}""",
        lambda table, ids: (0 * table, [table[ids] ** 2]),
        {"wait", "sync"},
    ),
    # The host sizes a result by a count that a kernel writes.
    "count_is_read_back": Incident(
        f"""func.func @main(%state: {STATE}, %counts: {VECTOR}, %spins: index) -> tensor<?xi64> {{
          %late = call @late(%counts, %spins) : ({VECTOR}, index) -> {VECTOR}
          %c0 = arith.constant 0 : index
          %first = tensor.extract %late[%c0] : {VECTOR}
          %count = arith.index_cast %first : i64 to index
          %one = arith.constant 1 : i64
          %ones = tensor.splat %one[%count] : tensor<?xi64>
          return %ones : tensor<?xi64>
        }}""",
        lambda state, counts: (state, [np.ones(counts[0], np.int64)]),
        {"sync"},
    ),
    # The caller's array is filled on streams that the caller cannot name.
    "copy_to_the_caller": Incident(
        f"""func.func @main(%external: {STATE} {{graph.device = 1}}, %x: {VECTOR}, %spins: index) {{
          %late = call @late(%x, %spins) : ({VECTOR}, index) -> {VECTOR}
          graph.write %external, %late : {STATE}
          return
        }}""",
        lambda external, x: (x, []),
        {"wait"},
    ),
}


def is_right(context, incident, spins, seed):
    state, x = np.random.default_rng(seed).integers(1, LENGTH, (2, LENGTH))
    new_state, expected = incident.meaning(state.copy(), x)
    with contextlib.suppress(Error):
        results = context.run(state, x, spins)
        return all(map(np.array_equal, [state, *results], [new_state, *expected]))
    return False


def survives(program, incident, device, graphs):
    if device == "cpu":
        contexts = (Context(program, graphs=graphs, adversary=seed) for seed in range(1, 33))
        return all(is_right(context, incident, 3, seed=1) for context in contexts)
    context = Context(program, device, graphs)
    # Loading kernels holds up the whole GPU, which would hide the race.
    is_right(context, incident, 0, seed=0)
    return is_right(context, incident, STALL, seed=1)


@pytest.mark.parametrize("graphs", [True, False])
@pytest.mark.parametrize("name", INCIDENTS)
def test_each_wait_is_what_keeps_the_result_right(device, name, graphs):
    incident = INCIDENTS[name]
    program = compile_text(incident.source + LATE)
    assert survives(program, incident, device, graphs)
    broken = variants_of(program).broken
    assert {dropped[:4] for dropped in broken} >= incident.needs
    unharmed = [
        dropped
        for dropped, content in broken.items()
        if survives(content, incident, device, graphs)
    ]
    assert unharmed == []


@pytest.mark.skipif(not cuda_available(), reason="no GPU")
@pytest.mark.parametrize("graphs", [True, False])
def test_the_callers_stream_follows_the_copy_and_no_other_does(graphs):
    context = Context(compile_text(INCIDENTS["copy_to_the_caller"].source + LATE), "cuda", graphs)
    zeros, x = np.zeros(LENGTH, np.int64), np.arange(LENGTH)
    context.run(zeros.copy(), x, 0)
    arguments = context.upload(zeros, x, STALL)
    named_saw, other_saw = (to_device(x + 1, "cuda") for _ in range(2))
    external = address_of(arguments[0])
    with Stream() as named, Stream() as other:
        context.program(*arguments, stream=named.handle)
        other.copy(address_of(other_saw), external, x.nbytes)
        named.copy(address_of(named_saw), external, x.nbytes)
        other.synchronize()
        named.synchronize()
    assert_same(named_saw.numpy(), x)
    assert_same(other_saw.numpy(), zeros)
