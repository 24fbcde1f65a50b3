"""PyTorch's ops on the builder's values. Importing a module registers its rules."""

from sluice._torch.ops import (
    assertions,
    creation,
    indexing,
    layers,
    pointwise,
    reductions,
    sorting,
    transforms,
    updates,
    views,
)

__all__ = [
    "assertions",
    "creation",
    "indexing",
    "layers",
    "pointwise",
    "reductions",
    "sorting",
    "transforms",
    "updates",
    "views",
]
