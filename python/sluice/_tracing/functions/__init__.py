"""NumPy's functions on traced arrays. Importing a module registers its functions."""

from sluice._tracing.functions import (
    arithmetic,
    creation,
    joining,
    reductions,
    selection,
    sorting,
    transforms,
    views,
)

__all__ = [
    "arithmetic",
    "creation",
    "joining",
    "reductions",
    "selection",
    "sorting",
    "transforms",
    "views",
]
