"""`torch.compile(backend="sluice")`: updates, aliases, layouts, gaps, gradients and streams."""

import copy
import warnings
import weakref

import pytest

import sluice

torch = pytest.importorskip("torch")
functional = torch.nn.functional


def compiled(function, **options):
    return torch.compile(function, backend="sluice", **options)


@pytest.fixture
def sources(monkeypatch):
    """The text of each program that the back end compiles."""
    from sluice._torch import backend

    texts = []

    def record(text, **options):
        texts.append(text)
        return sluice.compile(text, **options)

    monkeypatch.setattr(backend, "compile", record)
    return texts


def test_sizes_from_the_data_break_no_graph(agree, sources):
    def f(x):
        kept = x[x > 0]
        return kept.unique() * kept.shape[0], x[: (x < 0).sum().item()] + 1

    agree(f, torch.randn(9), compiled=compiled(f))
    assert len(sources) == 1
    assert not torch._dynamo.config.capture_dynamic_output_shape_ops


def test_python_that_needs_the_data_breaks_the_graph(agree):
    def f(x):
        kept = x[x > 0]
        if kept.shape[0] > 2:
            kept = kept * 2
        return kept + max(x.tolist())

    agree(f, torch.tensor([1.0, -2, 3, 4]), compiled=compiled(f))


@pytest.mark.filterwarnings("ignore:.*as a Python value")
def test_python_sees_that_nms_kept_nothing(agree):
    vision = pytest.importorskip("torchvision.ops")

    def f(boxes, scores):
        kept = vision.nms(boxes[scores > 0], scores[scores > 0], 0.5)
        return scores[kept].mean() if kept.numel() else scores.sum()

    agree(f, torch.rand(3, 4).cumsum(1), -torch.ones(3), compiled=compiled(f))


def test_updates_pass_through_views(agree):
    def f(x, y, ids):
        before, column = x * 1, x[:, 1]
        x[ids] += 1
        x.T[2].mul_(3)
        x[x < 0] = 0.5
        x.diagonal().sub_(1)
        y.view(2, 3)[1, ::2] = column[:2]
        torch.add(y, 1, out=y)
        z = before.clone().transpose_(0, 1)
        z[1:].masked_fill_(z[:-1] > 0, 9)
        return before, column * 2, z

    agree(f, torch.randn(4, 4), torch.randn(6), torch.tensor([3, -4]))


def test_a_strided_input_is_read_and_updated(device):
    def f(x, y):
        x[0] += y.sum()
        return x + 1

    ours = torch.randn(6, 8, device=device)
    theirs, y = ours.clone(), torch.ones(1, device=device).expand(5)
    torch.testing.assert_close(compiled(f)(ours.T[1::2], y), f(theirs.T[1::2], y))
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize("view", [lambda x: x[1], lambda x: x[:, 1]], ids=["packed", "strided"])
def test_pytorch_updates_an_argument_that_overlaps_another(device, view):
    def f(x, y):
        x.add_(1)
        return y * 2

    x = torch.zeros(2, 2, device=device)
    with pytest.warns(UserWarning, match="overlaps another"):
        assert compiled(f)(x, view(x)).tolist() == [2, 2]
    assert x.tolist() == [[1, 1], [1, 1]]


def test_results_share_memory_and_strides_as_in_pytorch(device):
    def f(x):
        y = x.permute(2, 0, 1) * 2
        return x[1:], y, y[0], (x + 1).T

    x = torch.randn(3, 4, 5, device=device)
    results, expected = compiled(lambda x: f(x)[:3])(x), f(x)[:3]
    torch.testing.assert_close(results, expected, check_stride=True)
    assert type(results[1]) is torch.Tensor
    assert results[0].data_ptr() == x[1].data_ptr()
    assert results[2].data_ptr() == results[1].data_ptr()


def test_one_program_serves_every_size(agree, sources):
    def f(x, k, scale):
        return x.flatten()[k:].sum() * scale / x.shape[0], x.new_ones(x.shape[0] + 1, 2)

    step = compiled(f, dynamic=True)
    for rows, k in [(5, 2), (9, 7), (3, 4)]:
        agree(f, torch.randn(rows, 4), k, 0.5, compiled=step)
    assert len(sources) == 1


def test_parameters_and_buffers_are_live(device):
    model = torch.nn.Sequential(torch.nn.Linear(4, 3), torch.nn.BatchNorm1d(3)).to(device)
    twin, x = copy.deepcopy(model), torch.randn(8, 4, device=device)
    step = compiled(model)
    with torch.no_grad():
        for _ in range(2):
            torch.testing.assert_close(step(x), twin(x), atol=1e-4, rtol=1e-4)
            torch.testing.assert_close(model.state_dict(), twin.state_dict())
            for one in (model, twin):
                one[0].weight.mul_(2)


def test_an_op_that_sluice_lacks_runs_in_pytorch_with_one_warning(agree, sources):
    def f(x, count):
        y = (x + 1).cumprod(0)
        count[y.argmax(0, keepdim=True)] += 1
        z = y[y > 1] * 2
        return z.copy_(z.cumprod(0)) - 1

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        agree(f, torch.rand(5), torch.zeros(5))
    (warning,) = [one for one in caught if "Sluice" in str(one.message)]
    assert "aten.cumprod" in str(warning.message)
    assert warning.filename == __file__
    assert len(sources) == 3


def test_a_type_that_sluice_lacks_runs_in_pytorch(agree):
    with pytest.warns(UserWarning, match="of int16"):
        agree(lambda x: (x * 2).short().unique(return_inverse=True)[1] + 1, torch.randn(3) * 9)


def test_a_sum_is_computed_in_the_type_of_its_target(agree):
    with pytest.warns(UserWarning, match="aten.sum"):
        agree(lambda x, y: torch.sum(x, 0, out=y), torch.full([2], 6e4).half(), torch.zeros(()))


def test_an_unknown_option_is_refused():
    with pytest.raises(RuntimeError, match="there is no option 'stream'"):
        compiled(lambda x: -x, options={"stream": 1})(torch.ones(2))


def gradients_agree(function, *args):
    def run(step):
        leaves = [x.clone().requires_grad_(x.is_floating_point()) for x in args]
        loss = step(*leaves)
        loss.backward()
        return loss, [x.grad for x in leaves]

    ours, theirs = run(compiled(function, fullgraph=True)), run(function)
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)


def test_gradients_of_dense_layers(device):
    def f(x, w, b, labels):
        h = functional.layer_norm(functional.gelu(functional.linear(x, w, b)), [5], b, b)
        h = functional.scaled_dot_product_attention(*[h.view(1, 2, 3, 5)] * 3).reshape(6, 5)
        return functional.cross_entropy(functional.rms_norm(h, [5], b).relu(), labels)

    args = torch.randn(6, 4), torch.randn(5, 4), torch.randn(5), torch.randint(5, (6,))
    gradients_agree(f, *(x.to(device) for x in args))


def test_gradients_of_selections(device):
    def f(table, ids, weights):
        pooled = functional.embedding_bag(ids, table, mode="sum", per_sample_weights=weights)
        pooled = pooled + functional.embedding_bag(ids, table, mode="mean", padding_idx=2)
        kept = pooled[pooled[:, 0] > 0]
        return kept.topk(2).values.sum() + functional.embedding(ids, table).square().mean()

    args = torch.randn(7, 4), torch.randint(7, (9, 3)), torch.randn(9, 3)
    gradients_agree(f, *(x.to(device) for x in args))


def test_an_update_beside_gradients_touches_only_its_rows(device, sources):
    def f(w, seen, ids):
        seen[ids] += 1
        return w[ids].sum()

    w, seen = torch.randn(9, device=device, requires_grad=True), torch.zeros(9, device=device)
    compiled(f)(w, seen, torch.tensor([1, 4], device=device)).backward()
    assert seen.tolist() == w.grad.tolist() == [0, 1, 0, 0, 1, 0, 0, 0, 0]
    assert "graph.write" not in sources[0]


def test_autograd_sees_an_update(device):
    w, x = torch.ones(3, device=device, requires_grad=True), torch.ones(3, device=device)
    loss = (w * x).sum()
    compiled(lambda x: x.add_(1))(x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_pytorch_computes_forward_gradients(device):
    forward_ad, x = torch.autograd.forward_ad, torch.randn(3, device=device)
    with forward_ad.dual_level():
        with pytest.warns(UserWarning, match="forward gradients"):
            y = compiled(lambda x: x.sin())(forward_ad.make_dual(x, torch.ones_like(x)))
        torch.testing.assert_close(forward_ad.unpack_dual(y).tangent, x.cos())


def test_a_second_derivative_is_refused(device):
    x = torch.randn(3, device=device, requires_grad=True)
    y = compiled(lambda x: x.sin().sum())(x)
    with pytest.raises(RuntimeError, match=r"double backward|create_graph"):
        torch.autograd.grad(y, x, create_graph=True)[0].sum().backward()


def test_a_call_follows_the_current_stream_and_does_not_wait(side, stall):
    step, x = compiled(lambda x: x * 2), torch.zeros(1000, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        # Compiling and loading kernels may wait.
        assert not step(x.fill_(0)).any()
        stall()
        result = step(x.fill_(1))
        assert not side.query()
        assert result.sum().item() == 2000


def test_a_call_does_not_keep_its_inputs(device):
    step, x = compiled(lambda x: x * 2), torch.ones(5, device=device)
    step(x.clone())
    result, reference = step(x), weakref.ref(x)
    del x
    assert reference() is None
    assert result.tolist() == [2] * 5


@pytest.mark.parametrize("is_pinned", [True, False])
def test_a_table_on_the_host(gpu, is_pinned):
    def f(table, ids):
        rows = ids.unique().cpu()
        table[rows] += 1
        return rows, table[rows].to("cuda")

    table, ids = torch.randn(50, 4), torch.randint(50, (20,), device="cuda")
    ours = table.pin_memory() if is_pinned else table.clone()
    torch.testing.assert_close(compiled(f)(ours, ids), f(table, ids))
    torch.testing.assert_close(ours, table)
