"""Has Dynamo keep ops whose sizes depend on the data in the graph, for this back end alone.

By itself it does so only with `fullgraph=True`. It lets no back end ask for that, and the global
settings would change how the others compile. So the function that compiles a frame is wrapped.
"""

import functools
import inspect
import warnings
from collections.abc import Callable
from typing import Any

from torch._dynamo import config, convert_frame
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode

from sluice._torch import vision


def _innermost(backend: Any) -> object:
    while hasattr(backend, "_torchdynamo_orig_backend"):
        backend = backend._torchdynamo_orig_backend
    return getattr(backend, "compiler_fn", backend)


def widen_for(backend: Callable[..., Any]) -> None:
    compile_frame = convert_frame._compile
    signature = inspect.signature(compile_frame)

    @functools.wraps(compile_frame)
    def widened(*args: Any, **kwargs: Any) -> Any:
        given = signature.bind(*args, **kwargs).arguments
        if _innermost(given.get("compiler_fn")) is not backend:
            return compile_frame(*args, **kwargs)
        settings = config.patch(capture_dynamic_output_shape_ops=True, capture_scalar_outputs=True)
        try:
            with settings, vision.traceable():
                return compile_frame(*args, **kwargs)
        except GuardOnDataDependentSymNode:
            # Dynamo breaks the graph at most such places by itself, but not at every one.
            if given["one_graph"]:
                raise
        code = given["code"]
        message = (
            f"'{code.co_name}' needs a size that depends on the data as a Python value, so PyTorch"
            " runs its ops that make such sizes"
        )
        warnings.warn_explicit(message, UserWarning, code.co_filename, code.co_firstlineno)
        return compile_frame(*args, **kwargs)

    convert_frame._compile = widened
