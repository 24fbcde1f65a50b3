"""Two whole models from examples/torch, beside eager PyTorch and `torch.compile`."""
