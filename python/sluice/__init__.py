"""Compiles graphs of tensor and sparse ops, and runs them on a GPU without stopping the host."""

from sluice._native import version as __version__

__all__ = ["__version__"]
