"""`sluice.jit`. The native builder owns broadcasting, promotion and shapes; this package adds what
is Python's: identity and views, indexing syntax, NumPy's protocols, and the cache of traces."""
