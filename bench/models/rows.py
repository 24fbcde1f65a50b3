"""The models and sizes that are measured, and the headings of the contenders."""

from dataclasses import replace

from bench.cases import Case
from bench.workers import Measurer

PEERS = {"eager": "Eager", "compiled": "torch.compile"}
OURS = {"from_torch": "from_torch", "backend": 'backend="sluice"'}

# The layers of DLRM's configurations for Criteo's Kaggle and Terabyte data.
DLRM_LAYERS = {
    "small": ((512, 256, 64, 16), (512, 256)),
    "large": ((512, 256, 128), (1024, 1024, 512, 256)),
}

# For `moe`, the batch counts tokens, and the length is an expert's hidden width.
_SIZES = (
    Case("dlrm", "small", 512, length=4, rows=100_000),
    Case("dlrm", "large", 16_384, length=4, rows=250_000),
    Case("moe", "small", 512, width=768, length=2048),
    Case("moe", "large", 8192, width=2048, length=5632),
)
ROWS = tuple(
    replace(case, table_type=dtype, variation=name)
    for case in _SIZES
    for name, dtype in (("f32", "float32"), ("bf16", "bfloat16"))
)


def create_measurer() -> Measurer:
    """Runs in a worker, so the parent never imports PyTorch."""
    from bench.models import measure

    return measure.Measurer()
