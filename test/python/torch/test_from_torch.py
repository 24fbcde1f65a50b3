"""`sluice.from_torch`: signatures, saved files, updates in place, checks and refusals."""

import numpy as np
import pytest

import sluice

torch = pytest.importorskip("torch")


def syncs(program):
    return int(program.explain().split(": ")[1].split()[0])


class Counting(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.table = torch.nn.Embedding(6, 3)
        self.register_buffer("seen", torch.zeros(6))

    def forward(self, ids):
        self.seen.index_add_(0, ids, torch.ones_like(ids, dtype=torch.float32))
        return self.table(ids.unique()).tanh()


def test_nested_arguments_and_results(agree, device):
    def f(batch, scale, adds):
        x, (y, mask) = batch["x"], batch["rest"]
        return {"kept": x[mask] * scale, "others": [y + 1 if adds else y, None, 3]}

    def batch(device):
        x = torch.randn(4, device=device)
        return {"x": x, "rest": (x * 2, x > 0)}

    step = sluice.from_torch(f, (batch(device), 2, True))
    agree(f, batch("cpu"), 2, True, compiled=step)
    assert syncs(step) == 0
    with pytest.raises(sluice.ArgumentError, match="traced for 2, got 3"):
        step(batch(device), 3, True)
    with pytest.raises(sluice.ArgumentError, match="nested as the examples"):
        step({"x": torch.ones(4)}, 2, True)


def test_examples_that_are_one_tensor_stay_apart(agree, device):
    bias = torch.ones(3, device=device)

    def f(x, y):
        return x - 2 * y + 4 * bias

    shapes = torch.export.ShapesCollection()
    shapes[bias] = {0: torch.export.Dim.AUTO}
    step = sluice.from_torch(f, (bias, bias), dynamic_shapes=shapes)
    agree(f, torch.randn(3), torch.randn(3), compiled=step)


def test_weights_are_live_and_can_be_saved_either_way(device, tmp_path):
    model, ids = Counting().to(device), torch.tensor([4, 1, 4], device=device)
    step = sluice.from_torch(model, (ids,))
    with torch.no_grad():
        model.table.weight.mul_(2)
    weights = model.table.weight.detach().cpu().numpy()
    expected = np.tanh(weights[[1, 4]])
    np.testing.assert_allclose(step.bind(ids)().numpy(), expected, rtol=1e-5)
    assert model.seen.tolist() == [0, 1, 0, 0, 2, 0]

    for kind, given in [("constants", {}), ("arguments", {"table_weight": weights})]:
        step.save(tmp_path / "step.slx", weights=kind)
        seen = np.zeros(6, np.float32)
        result = sluice.load(tmp_path / "step.slx")(ids=np.array([4, 1, 4]), seen=seen, **given)
        np.testing.assert_allclose(result.numpy(), expected, rtol=1e-5)
        assert seen.tolist() == [0, 1, 0, 0, 2, 0]


@pytest.mark.parametrize(
    "reach",
    [lambda m: m.forward, lambda m: lambda x: m(x), lambda m: lambda x, deep=(m,): deep[0](x)],
    ids=["method", "closure", "default"],
)
def test_a_function_may_use_a_module(agree, device, reach):
    function = reach(torch.nn.Linear(2, 3).to(device))
    step = sluice.from_torch(function, (torch.ones(2, device=device),))
    agree(function, torch.randn(2), compiled=step)


@pytest.mark.filterwarnings("ignore:.*side effects")
def test_a_buffer_may_be_assigned_and_autograd_sees_that(device):
    class Summing(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("total", torch.zeros(2))

        def forward(self, x):
            self.total = self.total + x
            return self.total * 2

    model, x = Summing().to(device), torch.ones(2, device=device)
    step = sluice.from_torch(torch.nn.Sequential(model), (x,))
    loss = (model.total * x.clone().requires_grad_()).sum()
    assert [step(x).numpy().tolist() for _ in range(2)] == [[2, 2], [4, 4]]
    assert model.total.tolist() == [2, 2]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_captured_tensor_is_live_and_a_literal_is_no_argument(device):
    total = torch.zeros(3, device=device)

    def f(x):
        x[x < 0] = 0.5
        total.add_(x * torch.tensor([1.0, 2, 4], device=x.device))
        total.masked_fill_(total > 7, -1)

    step = sluice.from_torch(f, (torch.ones(3, device=device),))
    assert len(step.arguments) == 2
    assert step(torch.tensor([1.0, -1, 2], device=device)) is None
    assert total.tolist() == [1, 1, -1]


def test_a_functionalized_program_updates_only_its_rows(device):
    model, ids = Counting().to(device), torch.tensor([4, 1, 4], device=device)
    exported = torch.export.export(model, (ids,)).run_decompositions({})
    step = sluice.from_torch(exported)
    step(ids)
    assert exported.state_dict["seen"].tolist() == [0, 1, 0, 0, 2, 0]
    assert "graph.write" not in step.source
    with pytest.raises(sluice.ArgumentError, match="has its own example_inputs"):
        sluice.from_torch(exported, (ids,))


def test_a_branch_updates_only_its_rows(agree, device):
    def f(table, ids, rows):
        new = torch.cond(
            rows.sum() > 0, lambda t: t.index_put((ids,), t[ids] + rows), torch.clone, (table,)
        )
        table.copy_(new)
        return table.sum(0)

    args = torch.randn(5, 2), torch.tensor([3, 0]), torch.ones(2, 2)
    step = sluice.from_torch(f, [x.to(device) for x in args])
    for sign in (1, -1):
        agree(f, *args[:2], sign * args[2], compiled=step)
    assert "graph.write" not in step.source


@pytest.mark.skipif(torch.__version__ < "2.13", reason="PyTorch refuses it")
def test_a_branch_may_update_its_operand(agree, device):
    def clear(table, ids):
        table[ids] = 0.0
        return table.sum()

    def f(table, ids):
        return torch.cond(table[0] > 0, clear, lambda table, _: table.sum(), (table, ids))

    args = torch.ones(4), torch.tensor([2])
    step = sluice.from_torch(f, [x.to(device) for x in args])
    with torch.no_grad():
        agree(f, *args)
        agree(f, -args[0], args[1], compiled=step)
    assert "graph.write" not in step.source


def test_old_contents_outlive_a_functional_update(agree, device):
    def f(x, y, ids):
        new = x.index_fill(0, ids, 0)
        old = x * 2
        x.copy_(new)
        shifted = y.slice_scatter(y[:-1], 0, 1)
        y.copy_(shifted)
        y += 1
        return old, shifted

    args = torch.randn(4), torch.randn(4), torch.tensor([1])
    agree(f, *args, compiled=sluice.from_torch(f, [x.to(device) for x in args]))


def test_dynamic_sizes_keep_to_what_was_traced(agree, device):
    def f(x, y):
        return x[x[:, 0] > 0].sum(0) / y.shape[0] if x.shape[0] < 20 else x

    rows = torch.export.Dim("rows", max=19)
    examples = torch.randn(5, 3, device=device), torch.randn(5, device=device)
    step = sluice.from_torch(f, examples, dynamic_shapes=[{0: rows}, {0: rows}])
    for count in (1, 19):
        agree(f, torch.randn(count, 3), torch.randn(count), compiled=step)
    assert syncs(step) == 0
    for first, second, claim in [(20, 20, r"x.shape\[0\] <= 19"), (4, 5, r"y.shape\[0\]")]:
        with pytest.raises(sluice.Error, match=claim):
            step(torch.ones(first, 3, device=device), torch.ones(second, device=device))


def test_claims_about_the_data_are_checked_on_the_device(device):
    def f(x, length):
        kept, count = x[x > 0], length.item()
        torch._check(kept.shape[0] <= 2)
        torch._check(count >= 0)
        torch._check(count <= 8)
        return kept, x.new_ones(count)

    def call(x, length):
        return step(torch.tensor(x, device=device), torch.tensor(length, device=device))

    step = sluice.from_torch(f, (torch.zeros(3, device=device), torch.tensor(2, device=device)))
    assert syncs(step) == 0
    assert [part.shape for part in call([1.0, 0, 1], 5)] == [(2,), (5,)]
    for x, length in [([1.0, 1, 1], 5), ([1.0, 0, 1], 9), ([1.0, 0, 1], -1)]:
        with pytest.raises(sluice.CheckError):
            call(x, length)


def test_what_holds_by_construction_is_not_checked():
    def f(x):
        return x[x > 0].unique()[:2], x.nonzero()[1:], x[x[:, 0] > 0][-2:]

    assert "graph.check" not in sluice.from_torch(f, (torch.randn(3, 4),)).source


@pytest.mark.filterwarnings("ignore:Sparse")
def test_a_csr_matrix_times_a_dense_one(agree, device):
    def f(a, x):
        return (a @ x).relu(), torch.sparse.mm(a, x), a @ x[:, 0], torch.addmm(x[:4], a, x)

    def matrix():
        return torch.randn(4, 5).relu().to_sparse_csr()

    step = sluice.from_torch(f, (matrix().to(device), torch.randn(5, 3, device=device)))
    agree(f, matrix(), torch.randn(5, 3), compiled=step)


def test_every_missing_op_is_listed_with_its_line():
    def f(x):
        y = x.cumprod(0)
        z = torch.cond(x.sum() > 0, lambda x: x.lgamma(), lambda x: -x, (y,))
        return z.scatter_reduce(0, x.long(), x, "prod")

    with pytest.raises(sluice.TraceError) as failure:
        sluice.from_torch(f, (torch.rand(3),))
    first = f.__code__.co_firstlineno
    for offset, op in enumerate(["cumprod", "lgamma", "scatter_reduce with reduce='prod'"], 1):
        assert f"{__file__}:{first + offset}:1: aten.{op}" in str(failure.value)


def test_a_tensor_that_export_loses_is_refused():
    with pytest.raises(sluice.TraceError, match=r"x.detach\(\) for x.data"):
        sluice.from_torch(lambda x: x.data.mul_(2) + x, (torch.ones(2),))


def test_a_negative_class_fails_the_step(agree, device):
    def f(x, classes):
        return torch.nn.functional.cross_entropy(x, classes)

    x, classes = torch.randn(2, 3, device=device), torch.tensor([1, -100], device=device)
    step = sluice.from_torch(f, (x, classes))
    agree(f, x, classes, compiled=step)
    with pytest.raises(sluice.CheckError, match="class must not be negative"):
        step(x, classes.clamp(min=-1))


def test_an_argument_of_a_missing_type_is_refused():
    with pytest.raises(sluice.TraceError, match="arguments of int16, such as 'y'"):
        sluice.from_torch(lambda x, y: (x + 1, y), (torch.ones(2), torch.ones(2).short()))


def test_an_argument_that_requires_grad_is_refused():
    step = sluice.from_torch(torch.tanh, (torch.ones(2),))
    x = torch.zeros(2, requires_grad=True)
    with pytest.raises(sluice.ArgumentError, match="requires grad"):
        step(x)
    with torch.no_grad():
        assert step(x).numpy().tolist() == [0, 0]
    forward_ad = torch.autograd.forward_ad
    with forward_ad.dual_level(), pytest.raises(sluice.ArgumentError, match="has a tangent"):
        step(forward_ad.make_dual(torch.ones(2), torch.ones(2)))
