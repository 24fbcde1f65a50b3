"""Programs from PyTorch. Importing this module does not import PyTorch."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, Unpack

from sluice._compile import Options, check_names, compile
from sluice._program import Program

if TYPE_CHECKING:
    from sluice._torch.exported import Imported


class TorchProgram(Program):
    """What `sluice.from_torch` returns. It takes and gives what the function did."""

    source: str
    """The MLIR text."""

    def __init__(self, imported: Imported, options: Options) -> None:
        self.source, self._imported, self._options = imported.source(), imported, options
        compiled = compile(self.source, **options)
        graphs = options.get("graphs", True)
        super().__init__(compiled._content, graphs=graphs, _explain=compiled._explain)

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        weights: Literal["constants", "arguments"] = "constants",
    ) -> None:
        """Writes a .slx file, which needs no PyTorch. Its arguments and results are flat.

        `weights` says what becomes of parameters, buffers and captured tensors. One that the
        function updates is always an argument.
        """
        if weights not in ("constants", "arguments"):
            raise ValueError(f"weights must be 'constants' or 'arguments', got {weights!r}")
        if weights == "arguments" or not self._imported.weights:
            super().save(path)
        else:
            compile(self._imported.source(embeds_weights=True), **self._options).save(path)


class _Nested(TorchProgram):
    """For a function that updates tensors, or whose signature is not just the program's."""

    def __call__(self, /, *args: object, stream: object = None, **by_name: object) -> Any:
        signature = self._imported.signature
        arguments = signature.flatten(args, by_name)
        if signature.states:
            signature.note_updates(arguments)
        return signature.arrange(Program.__call__(self, *arguments, stream=stream))

    def bind(self, /, *args: object, **by_name: object) -> Any:
        signature = self._imported.signature
        arguments = signature.flatten(args, by_name)
        bound = super().bind(*arguments)

        def call(stream: object = None) -> Any:
            if signature.states:
                signature.note_updates(arguments)
            return signature.arrange(bound(stream))

        return call


def from_torch(
    function: Callable[..., Any] | Any,
    /,
    example_inputs: Sequence[Any] | None = None,
    *,
    dynamic_shapes: Any = None,
    **options: Unpack[Options],
) -> TorchProgram:
    """Compiles a function, a module or a `torch.export.ExportedProgram` as one program.

    `example_inputs` and `dynamic_shapes` are as for `torch.export.export`, and an exported program
    has its own. The other options are those of `sluice.compile`. No gradient is recorded.
    """
    from sluice._torch.exported import Imported

    check_names(options)
    imported = Imported(function, example_inputs, dynamic_shapes)
    return (TorchProgram if imported.signature.is_flat else _Nested)(imported, options)
