"""The PyTorch importer. Only this package imports PyTorch.

A graph is lowered to ATen ops (`lowering`), cut where Sluice lacks an op (`segments`), and each
piece is written with the tracer's arrays (`translator`, `ops`). It keeps its views and its updates
in place throughout.
"""
