import pytest


@pytest.fixture(autouse=True)
def no_disk_cache(monkeypatch):
    """Each model is compiled once, and some are large."""
    monkeypatch.setenv("SLUICE_CACHE_DIR", "")
