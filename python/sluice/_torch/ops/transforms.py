"""The three ops that `torch.fft` comes down to."""

from collections.abc import Sequence

from sluice._native.builder import Value
from sluice._torch.rules import Op, Size, rule, value
from sluice._tracing.trace import graph

# By PyTorch's code: unscaled, over the root of the length, and over the length.
_FORWARD_NORMS = ("backward", "ortho", "forward")
_INVERSE_NORMS = _FORWARD_NORMS[::-1]


@rule("_fft_c2c")
def complex_to_complex(op: Op, x: Value, axes: Sequence[int], norm: int, forward: bool) -> Value:
    if not axes:
        return x
    name, norms = ("fft", _FORWARD_NORMS) if forward else ("ifft", _INVERSE_NORMS)
    return graph().fft(name, x, axes, norms[norm], None)


@rule("_fft_r2c")
def real_to_complex(op: Op, x: Value, axes: Sequence[int], norm: int, is_half: bool) -> Value:
    return graph().fft("rfft" if is_half else "fft", x, axes, _FORWARD_NORMS[norm], None)


@rule("_fft_c2r")
def complex_to_real(op: Op, x: Value, axes: Sequence[int], norm: int, length: Size) -> Value:
    return graph().fft("irfft", x, axes, _INVERSE_NORMS[norm], value(length))
