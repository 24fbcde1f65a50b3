"""Importing this makes the built package importable, with a cache that is not the user's."""

import os
import sys
import tempfile

from bench.paths import BUILD

sys.path.insert(0, str(BUILD.resolve() / "python"))
CACHE = tempfile.TemporaryDirectory()
os.environ["SLUICE_CACHE_DIR"] = CACHE.name
