import numpy as np

import sluice
from sluice._tracing.trace import active
from support.tracing import check


def while_loop(condition, body, carry=None):
    """Python's own loop for NumPy's arrays, as the reference."""
    if active.get():
        return sluice.while_loop(condition, body, carry)
    while condition(carry):
        carry = body(carry)
    return carry


def fori_loop(start, stop, body, carry=None):
    if active.get():
        return sluice.fori_loop(start, stop, body, carry)
    for i in range(start, stop):
        carry = body(i, carry)
    return carry


def test_branches_return_trees_and_update_arrays(device, rng):
    @sluice.jit
    def step(w, x, cut):
        local, row = x * 2, w[0]

        def accept(y):
            w[0] += y.sum()
            local[1:] = 0
            return {"kept": y[y > 0], "scale": 1.0}

        def reject(y):
            sluice.cond(y[0] > 0, lambda: local.fill(7))
            return {"kept": -y, "scale": cut}

        chosen = sluice.cond(x.sum() > cut, accept, reject, x)
        return chosen, local, row + 0, x * chosen["scale"]

    for first, cut in (1, -99.0), (1, 99.0), (-1, 99.0):
        x = np.float32([first, -2, 3])
        check(step, device, rng.standard_normal((2, 3), np.float32), x, cut)


def test_loops_carry_values_and_update_arrays(device, rng):
    @sluice.jit
    def step(w, x, rounds):
        history, head = np.zeros_like(x, shape=8), w[:2]

        def record(i, total):
            seen = head.sum()
            w[i % 2] += 1
            history[i] = seen
            return total + seen

        def halve(carry):
            count, y, same = carry
            same[0] += 1
            fori_loop(0, 2, lambda i, _: np.add.at(history, i, 1))
            return count + 1, y[y > 0.1] / 2, same

        total = fori_loop(0, rounds, record, np.float32(0))
        count, rest, same = while_loop(lambda c: c[1].size > 1, halve, (0, x, w))
        same *= 2
        return total, history, count, rest, head + 0

    for rounds, x in (5, [4, 0.3, 9, -1]), (0, []):
        check(step, device, rng.standard_normal(3, np.float32), np.float32(x), rounds)


def test_a_loop_with_no_carry_runs_on_its_updates(device):
    @sluice.jit(max_host_syncs=0)
    def collatz(n, steps):
        def advance(_):
            n[...] = np.where(n % 2, 3 * n + 1, n // 2)
            steps[...] += 1

        while_loop(lambda _: n != 1, advance)

    check(collatz, device, np.array(27), np.array(0))
