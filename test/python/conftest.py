import pytest

import sluice


@pytest.fixture
def put(device):
    """Copies a value to the device under test."""
    return lambda value: sluice.to_device(value, device)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def side(gpu, torch):
    """A stream of PyTorch's that is not its current one."""
    yield torch.cuda.Stream()
    torch.cuda.synchronize()


@pytest.fixture
def stall(torch):
    """Holds PyTorch's current stream for over 100 ms."""
    return lambda: torch.cuda._sleep(300_000_000)
