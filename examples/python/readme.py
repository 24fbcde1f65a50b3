import numpy as np

import sluice


@sluice.jit
def decay(table: np.ndarray, ids: np.ndarray, rate: float) -> np.ndarray:
    rows = np.unique(ids[ids >= 0])  # only the device learns how many
    table[rows] *= 1 - rate  # in place, and touches only those rows
    return rows


table = np.ones((1000, 64), np.float32)
print(decay(table, np.array([7, -1, 3, 7]), 0.5).numpy(), table[7, 0])  # [3 7] 0.5
