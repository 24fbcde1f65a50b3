"""A recommendation model in the style of DLRM: embedding bags, their dot products, and two MLPs."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor, nn

DENSE_FEATURES = 13
SPARSE_FEATURES = 26


def _layers(widths: Sequence[int]) -> list[nn.Module]:
    pairs = itertools.pairwise(widths)
    return [layer for pair in pairs for layer in (nn.Linear(*pair), nn.ReLU())]


class Dlrm(nn.Module):
    """`bottom` and `top` list the widths of layers. An embedding is as wide as `bottom[-1]`."""

    def __init__(self, table_rows: int, bottom: Sequence[int], top: Sequence[int]) -> None:
        super().__init__()
        width, vectors = bottom[-1], 1 + SPARSE_FEATURES
        self.bottom = nn.Sequential(*_layers([DENSE_FEATURES, *bottom]))
        self.tables = nn.ModuleList(
            nn.EmbeddingBag(table_rows, width, mode="sum") for _ in range(SPARSE_FEATURES)
        )
        for table in self.tables.parameters():
            nn.init.normal_(table, std=width**-0.5)
        self.pairs: Tensor
        self.register_buffer("pairs", torch.tril_indices(vectors, vectors, offset=-1))
        self.top = nn.Sequential(
            *_layers([width + self.pairs.shape[1], *top]), nn.Linear(top[-1], 1)
        )

    def forward(self, dense: Tensor, ids: Tensor) -> Tensor:
        """Gives each sample's logit. `ids` has the axes table, sample and place in the bag."""
        summary = self.bottom(dense)
        bags = [table(ids[index]) for index, table in enumerate(self.tables)]
        vectors = torch.stack([summary, *bags], dim=1)
        products = torch.bmm(vectors, vectors.transpose(1, 2))
        interactions = products[:, self.pairs[0], self.pairs[1]]
        logits: Tensor = self.top(torch.cat([summary, interactions], dim=1))
        return logits.squeeze(1)


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = Dlrm(table_rows=1000, bottom=[64, 16], top=[64, 32]).to(device)
    dense = torch.randn(100, DENSE_FEATURES, device=device)
    ids = torch.randint(1000, (SPARSE_FEATURES, 100, 4), device=device)
    with torch.no_grad():
        logits = torch.compile(model, backend="sluice")(dense, ids)
        print(f"largest difference from eager: {(logits - model(dense, ids)).abs().max():.1e}")
