import warnings

import pytest

import sluice


@pytest.fixture(autouse=True)
def fresh_dynamo(torch):
    torch.manual_seed(0)
    torch.compiler.reset()
    with warnings.catch_warnings():
        # A test that expects an op to be left to PyTorch says so.
        warnings.filterwarnings("error", "Sluice lacks")
        warnings.filterwarnings("ignore", category=FutureWarning)
        warnings.filterwarnings("ignore", category=DeprecationWarning)
        yield


@pytest.fixture
def agree(torch, device):
    """Compares a function's results, and its arguments afterwards, with eager PyTorch's."""
    from torch.utils._pytree import tree_map_only

    def check(function, *args, compiled=None, **tolerances):
        ours, theirs = (
            tree_map_only(torch.Tensor, lambda x: x.to(device, copy=True), args) for _ in range(2)
        )
        compiled = compiled or torch.compile(function, backend="sluice", fullgraph=True)
        results = tree_map_only(sluice.Array, torch.from_dlpack, compiled(*ours))
        expected = function(*theirs)
        torch.testing.assert_close(
            (results, ours), (expected, theirs), equal_nan=True, **tolerances
        )
        return results

    return check
