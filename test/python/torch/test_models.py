import pytest

import sluice


@pytest.fixture(autouse=True)
def no_gradients(torch):
    with torch.no_grad():
        yield


def test_experts_follow_any_routing_without_a_sync(torch, device, agree):
    from examples.torch.moe import MixtureOfExperts

    layer = MixtureOfExperts(width=24, hidden=40, experts=4).to(device)
    tokens = torch.randn(150, 24)
    program = sluice.from_torch(layer, (tokens.to(device),), max_host_syncs=0)
    agree(layer, tokens, compiled=program)
    # Two experts get every token, and the others none.
    agree(layer, tokens[:1] + 1e-3 * tokens, compiled=program)
    agree(layer, tokens)


def test_a_captured_layer_follows_new_routing(torch, device):
    from examples.torch.moe import MixtureOfExperts

    if device != "cuda":
        pytest.skip("only a GPU captures")
    layer = MixtureOfExperts(width=24, hidden=300, experts=3).to(device)
    tokens = torch.zeros(150, 24, device=device)
    program, graph = sluice.from_torch(layer, (tokens,)), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        output = program(tokens, stream=torch.cuda.current_stream())
    for _ in range(2):
        tokens.normal_()
        graph.replay()
        torch.cuda.synchronize()
        torch.testing.assert_close(torch.from_dlpack(output), layer(tokens))


def test_dlrm(torch, device, agree):
    from examples.torch.dlrm import Dlrm

    model = Dlrm(table_rows=50, bottom=[12, 8], top=[10]).to(device)
    inputs = torch.randn(33, 13), torch.randint(50, (26, 33, 3))
    program = sluice.from_torch(model, [each.to(device) for each in inputs], max_host_syncs=0)
    agree(model, *inputs, compiled=program)


def test_the_benchmark_notices_a_wrong_result(torch):
    from bench.cases import Case
    from bench.models.measure import check, model_and_inputs

    layer, (inputs, *_) = model_and_inputs(Case("moe", "small", 64, width=16, length=8))
    result = layer(*inputs)
    check(result, layer.double(), inputs)
    with pytest.raises(AssertionError):
        check(1.01 * result, layer, inputs)
