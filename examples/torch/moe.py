"""A mixture-of-experts layer that routes with boolean masks.

Eager PyTorch stops the host at each mask, to learn how many tokens it selects. Sluice keeps those
counts on the device, and each expert's products follow its own count.
"""

import torch
from torch import Tensor, nn


class Expert(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.gate = nn.Linear(width, hidden, bias=False)
        self.up = nn.Linear(width, hidden, bias=False)
        self.down = nn.Linear(hidden, width, bias=False)

    def forward(self, tokens: Tensor) -> Tensor:
        output: Tensor = self.down(nn.functional.silu(self.gate(tokens)) * self.up(tokens))
        return output


class MixtureOfExperts(nn.Module):
    """Sends each token to the two experts that the router scores highest."""

    def __init__(self, width: int, hidden: int, experts: int = 8) -> None:
        super().__init__()
        self.router = nn.Linear(width, experts, bias=False)
        self.experts = nn.ModuleList(Expert(width, hidden) for _ in range(experts))

    def forward(self, tokens: Tensor) -> Tensor:
        scores, chosen = self.router(tokens).topk(2, dim=1)
        shares = scores.softmax(dim=1)
        output = torch.zeros_like(tokens)
        for index, expert in enumerate(self.experts):
            is_chosen = chosen == index
            is_routed = is_chosen.any(dim=1)
            share = (shares * is_chosen).sum(dim=1, keepdim=True)
            output[is_routed] += share[is_routed] * expert(tokens[is_routed])
        return output


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    layer = MixtureOfExperts(width=64, hidden=128).to(device)
    tokens = torch.randn(100, 64, device=device)
    with torch.no_grad():
        output = torch.compile(layer, backend="sluice")(tokens)
        print(f"largest difference from eager: {(output - layer(tokens)).abs().max():.1e}")
