"""Has Dynamo keep ops whose sizes depend on the data in the graph, for this back end alone.

By itself it does so only with `fullgraph=True`. It lets no back end ask for that, and the global
settings would change how the others compile. So the function that compiles a frame is wrapped.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from torch._dynamo import config, convert_frame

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
        if _innermost(signature.bind(*args, **kwargs).arguments.get("compiler_fn")) is not backend:
            return compile_frame(*args, **kwargs)
        vision.keep_whole()
        with config.patch(capture_dynamic_output_shape_ops=True, capture_scalar_outputs=True):
            return compile_frame(*args, **kwargs)

    convert_frame._compile = widened
