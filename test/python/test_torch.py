"""PyTorch's tensors as arguments, on both devices."""

import numpy as np
import pytest

import sluice
from support.commands import EXAMPLES
from support.producers import Producer
from support.small_programs import DOUBLE, identity, swap

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore:Sparse")


@pytest.mark.parametrize(
    ("element", "view"),
    [
        ("complex<f32>", lambda z: z),
        ("complex<f32>", lambda z: z.T[::2]),
        ("complex<f32>", lambda z: z.conj()),
        ("f32", lambda z: z.conj().imag),
        ("bf16", lambda z: z.real.bfloat16()),
    ],
)
def test_a_view_is_read_and_written_back(device, element, view):
    state, x = map(view, torch.randn(2, 3, 4, dtype=torch.complex64, device=device))
    old = state.clone()
    result = torch.from_dlpack(sluice.compile(swap(element, 2))(state, x))
    assert torch.equal(result, old)
    assert torch.equal(state, x)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: torch.ones(2, requires_grad=True), "requires grad"),
        (lambda: torch.nn.Parameter(torch.ones(2)), "requires grad"),
        (lambda: torch.ones(2, device="meta"), ""),
        (lambda: torch.ones(2).to_sparse(), ""),
    ],
)
def test_a_tensor_that_cannot_be_used(make, message):
    with pytest.raises(sluice.ArgumentError, match=f"argument 'x': {message}"):
        sluice.compile(DOUBLE)(make())


def test_a_read_only_array_is_not_borrowed_through_an_exchange():
    class Exchanging(Producer):
        __dlpack_c_exchange_api__ = torch.Tensor.__dlpack_c_exchange_api__

    x = np.float32([1, 2])
    x.flags.writeable = False
    with pytest.raises(sluice.ArgumentError, match="may be written"):
        sluice.compile(swap("f32", 1))(Exchanging(x), np.float32([0, 0]))


def test_a_bound_call_follows_a_tensor_to_new_memory(device):
    x = torch.ones(2, device=device)
    call = sluice.compile(DOUBLE).bind(x)
    x.data = torch.arange(3.0, device=device)
    assert call().numpy().tolist() == [0, 2, 4]


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_a_sparse_matrix(device, layout):
    dense = torch.tensor([[0, 1.0, 0], [2, 0, 3]], device=device)
    matrix = getattr(dense, f"to_sparse_{layout}")()
    result = sluice.compile(identity("!graph.csr<?x?xf32>"))(matrix)
    assert result.to_scipy().toarray().tolist() == dense.tolist()


def test_an_embeddings_gradient_is_row_sparse(device):
    table = torch.nn.Embedding(4, 2, sparse=True, device=device)
    table(torch.tensor([3, 1, 3], device=device)).sum().backward()
    result = sluice.compile(identity("!graph.rsp<?x?xf32>"))(table.weight.grad)
    assert result.numpy().tolist() == table.weight.grad.to_dense().tolist()


def test_a_pinned_table(gpu):
    table, ids = torch.randn(9, 4, pin_memory=True), torch.tensor([7, 2], device="cuda")
    _, values = sluice.compile(EXAMPLES / "host_pull.mlir")(table, ids)
    assert values.numpy().tolist() == table[[2, 7]].tolist()
