"""Sluice's benchmarks. docs/performance.md describes them."""
