"""PyTorch's ops against eager PyTorch. One compile takes a group of them, since tracing is slow."""

import math

import pytest

import sluice

torch = pytest.importorskip("torch")
functional = torch.nn.functional

LOOSE = {"atol": 1e-4, "rtol": 1e-4}


def test_type_promotion(agree):
    def f(ints, bytes_, flags, halves, double):
        return (
            (ints + 1.5, ints / 2, ints * double, halves * double, halves * 0.1, halves + ints),
            (bytes_ + ints, bytes_ - 3, flags + flags, flags * 2, flags.sum(), bytes_.sum()),
            (ints > 0.5, bytes_ == ints, ints.sqrt(), ints.cumsum(0), flags.cumsum(0)),
            (ints // -2, ints % -2, ints.div(2, rounding_mode="trunc"), ints.fmod(2), 2**bytes_),
            (torch.where(flags, ints, 0.5), ints.clamp(-1.5, 2), torch.cat([ints, halves])),
            (torch.add(halves, halves, alpha=0.3), halves % 0.1, halves.fmod(0.1)),
            functional.pad(halves.half(), (0, 60)).var(),
        )

    ints = torch.tensor([-3, 0, 1, 7], dtype=torch.int32)
    halves = torch.tensor([1.1, -300, 0.007, 5], dtype=torch.bfloat16)
    agree(f, ints, ints.abs().byte(), ints > 0, halves, torch.tensor(0.3, dtype=torch.float64))


def test_special_values(agree):
    def f(x):
        return (
            (x.sign(), x.relu(), x.isfinite(), x.nan_to_num(), x.clamp(max=1), x.round()),
            (x.max(), x.argmax(), x.sort(descending=True).values, x.maximum(-x), x.fmin(x.flip(0))),
        )

    agree(f, torch.tensor([math.inf, -0.0, 2.5, math.nan, -math.inf, 0.5]))


def test_reductions(agree):
    def f(x, scalar):
        return (
            (x.sum((0, -1), keepdim=True), x.mean(1), x.prod(0), x.amin((1, 2)), x.max(-1)),
            (x.var(1), x.std(correction=0), x.norm(), x.norm(1, dim=0), x.logsumexp(2)),
            ((x > 0).all(2), (x > 2).any(), x.argmin(1, keepdim=True), x[:0].sum(0)),
            (scalar.sum(0), scalar.cumsum(0), scalar.softmax(0), scalar.max(0)),
        )

    agree(f, torch.randn(3, 4, 5), torch.tensor(2.0), **LOOSE)


def test_layout_ops(agree):
    def f(x):
        views = (
            (x[-1], x[:, 1:-1:2], x[..., None, -2:], x[5:], x.permute(2, 0, 1), x.reshape(-1, 10)),
            (x[:1].expand(2, -1, -1), x.diagonal(1, 1, 2), x.unfold(2, 3, 2), x[:1].squeeze()),
            (*x.split([1, 3], 1), *x.unbind(), *x.chunk(2, 2)),
        )
        copies = (
            (x.flip(0, 2), x.roll(2, 1), x.repeat(1, 2, 1), torch.stack([x, x], -1), x.tril()),
            (functional.pad(x, (1, -2, 0, 1), value=3), x.repeat_interleave(2, 1)),
        )
        return [[-view for view in group] for group in views], copies

    agree(f, torch.randn(3, 4, 5))


def test_sizes_that_depend_on_the_data(agree):
    def f(x, cut):
        mask = x > cut
        rows = x[mask.any(1)]
        return (
            (mask.nonzero(), torch.where(mask), x[mask], x[:, mask[0]], x.masked_select(mask[0])),
            (rows.softmax(1), rows.sum(0), rows @ x.T, torch.cat([rows, x]), rows.shape[0]),
            torch.nonzero_static(mask, size=5),
        )

    for cut in (0.0, 9.0):
        agree(f, torch.randn(6, 4), torch.tensor(cut), **LOOSE)


def test_gathers(agree):
    def f(x, ids, wide):
        return (
            (x[ids], x[:, ids], x[ids, :, ids], x[ids[:, None], ids], x[1, ids], x[ids[:0]]),
            (x.index_select(1, ids.abs()), x.gather(1, wide), x.take(ids)),
            functional.embedding(wide, x[0]),
        )

    agree(f, torch.randn(3, 4, 5), torch.tensor([-1, 2, 0, 2]), torch.randint(4, (2, 6, 1)))


def test_scatters(agree):
    def f(x, ids, wide, rows):
        kinds = [(kind, own) for kind in ("sum", "amax", "mean") for own in (True, False)]
        return (
            (x.index_add(0, ids, rows, alpha=-2), x.index_copy(0, ids[1:], rows[1:])),
            (x.index_fill(1, ids, 7), x.index_put((ids,), rows, accumulate=True)),
            (x.scatter(1, wide, 5.0), x.scatter_add(1, wide, rows), x.masked_scatter(x > 0, -x)),
            [x.scatter_reduce(1, wide, rows, kind, include_self=own) for kind, own in kinds],
        )

    ids, wide = torch.tensor([2, 0, 2]), torch.tensor([[0, 0, 3], [1, 2, 1]])
    agree(f, torch.randn(4, 5), ids, wide, torch.randn(3, 5))


def test_sorting_with_ties(agree):
    def f(x, edges):
        return (
            (x.sort(stable=True), x.sort(dim=0, descending=True, stable=True), x.topk(3).values),
            (x.topk(2, 0, largest=False).values, x.argmax(1), x.min(0), torch.isin(x, edges)),
            (torch.searchsorted(edges, x, right=True), torch.bucketize(x, edges)),
            torch.unique(x, return_inverse=True, return_counts=True),
            torch.unique(x // 3, dim=0, return_inverse=True),
            torch.unique_consecutive(x.flatten(), return_inverse=True, return_counts=True),
            torch.repeat_interleave(edges, edges, output_size=6),
            torch.bincount(x.flatten(), minlength=2),
        )

    agree(f, torch.randint(4, (5, 6)), torch.tensor([1, 2, 3]))


def test_counts_and_positions_are_int64(agree):
    def f(x, ids):
        _, inverse, counts = torch.unique(x, return_inverse=True, return_counts=True)
        return inverse, counts + 1, torch.unique(x, dim=0, return_counts=True), ids.bincount(x / 2)

    agree(f, (torch.arange(300) // 290).byte(), torch.arange(300) % 3)


def test_embedding_bags(agree):
    def f(table, ids, offsets, weights):
        bag, flat = functional.embedding_bag, ids.flatten()
        return (
            [bag(flat, table, offsets[:-1], mode=mode) for mode in ("sum", "mean", "max")],
            bag(ids, table, mode="mean", padding_idx=1),
            bag(ids, table, mode="sum", per_sample_weights=weights),
            bag(ids[:, :1], table),
            bag(flat, table, offsets, include_last_offset=True),
        )

    ids, offsets = torch.randint(5, (4, 3)), torch.tensor([0, 2, 2, 7, 12])
    agree(f, torch.randn(5, 6), ids, offsets, torch.randn(4, 3))


def test_transforms(agree):
    def f(x):
        z = torch.fft.rfft(x)
        return (
            (z, z.abs(), z.conj() * z, z.imag + 1, torch.fft.irfft(z, 10, norm="forward")),
            (torch.fft.fft(x, 6, 0), torch.fft.ifft2(z, norm="ortho"), torch.fft.rfft2(x)),
        )

    agree(f, torch.randn(4, 10), **LOOSE)


@pytest.mark.parametrize("count", [60, 0])
def test_suppression(agree, count):
    vision = pytest.importorskip("torchvision.ops")

    def f(boxes, scores, classes):
        sure = scores > 0.2
        return (
            vision.nms(boxes, scores, 0.3)[:2],
            vision.batched_nms(boxes[sure], scores[sure], classes[sure], 0.3),
        )

    corners = torch.rand(count, 2)
    agree(f, torch.cat([corners, corners + 0.4], 1), torch.rand(count), torch.randint(3, (count,)))


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 0.1)])
def test_a_transformer_block(agree, device, dtype, tolerance):
    block = torch.nn.TransformerEncoderLayer(16, 2, 32, 0.0, "gelu", batch_first=True)
    block.to(device, dtype)

    def f(x):
        q = block(x).view(2, 5, 2, 8).transpose(1, 2)
        attended = functional.scaled_dot_product_attention(q, q, q, is_causal=True)
        return functional.rms_norm(attended.transpose(1, 2).view(2, 5, 16), [16]).log_softmax(-1)

    with torch.no_grad():
        agree(f, torch.randn(2, 5, 16, dtype=dtype), atol=tolerance, rtol=tolerance)


def test_the_fused_forms_of_attention_modules(agree, device):
    block = torch.nn.TransformerEncoderLayer(8, 2, 16, batch_first=True, norm_first=True)
    block.to(device).eval()

    def f(x, padding):
        return block(x, src_key_padding_mask=padding), block.self_attn(x, x, x)

    with torch.inference_mode():
        agree(f, torch.randn(2, 3, 8), torch.eye(2, 3, dtype=torch.bool), **LOOSE)


def test_branches_and_loops(agree):
    def f(x):
        y = torch.cond(x.sum() > 0, lambda x: x[x > 0].cumsum(0), lambda x: x[x < 0] * 2, (x,))
        _, z = torch._higher_order_ops.while_loop(
            lambda i, z: i < 3, lambda i, z: (i + 1, z * x), (x.new_zeros(()), x + 1)
        )
        return y, z

    for sign in (1, -1):
        agree(f, sign * torch.tensor([3.0, -1, 2]))


def test_a_bad_index_fails_the_step_and_updates_nothing(device):
    def f(table, ids):
        table[ids] = 1.0
        return table[table > 0]

    table, step = torch.zeros(4, device=device), torch.compile(f, backend="sluice")
    with pytest.raises(sluice.CheckError, match=r"test_ops.py:\d+.*index 4 is out of range"):
        step(table, torch.tensor([0, 4], device=device))
    assert not table.any()
    assert step(table, torch.tensor([0, -1], device=device)).tolist() == [1, 1]
