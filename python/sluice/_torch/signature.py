"""An exported function's nested arguments and results, and the program's flat ones."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.utils import _pytree as pytree

from sluice._errors import ArgumentError


class Signature:
    def __init__(
        self,
        call_spec: Any,
        fixed_inputs: Mapping[int, object],
        weights: Sequence[Any],
        fixed_results: Mapping[int, object],
        states: Sequence[int],
    ) -> None:
        """The mappings have the leaves that are no tensors, by position. `states` has the
        positions of the program's arguments that it updates."""
        self.states = states
        self.inputs, self.results = call_spec.in_spec, call_spec.out_spec
        self.fixed_inputs, self.weights, self.fixed_results = fixed_inputs, weights, fixed_results
        self.count = self.results.num_leaves - len(fixed_results)
        positions = self.inputs.unflatten(range(self.inputs.num_leaves))
        self.keywords = [*positions[1]]
        self.takes_leaves = (
            positions == ((*range(self.inputs.num_leaves),), {}) and not fixed_inputs
        )
        plain = (*range(self.count),) if self.count > 1 else 0 if self.count else None
        nested = self._nest(iter(range(self.count)))
        self.gives_leaves = type(nested) is type(plain) and nested == plain
        self.is_flat = self.takes_leaves and self.gives_leaves and not weights and not states

    def flatten(self, args: tuple[Any, ...], by_name: Mapping[str, Any]) -> Sequence[Any]:
        if self.takes_leaves and not by_name and len(args) == self.inputs.num_leaves:
            return *args, *self.weights
        ordered = {name: by_name[name] for name in (*self.keywords, *by_name) if name in by_name}
        try:
            leaves = self.inputs.flatten_up_to((args, ordered))
        except ValueError as failure:
            raise ArgumentError(
                f"the arguments must be nested as the examples: {failure}"
            ) from None
        for position, traced in self.fixed_inputs.items():
            if type(given := leaves[position]) is not type(traced) or given != traced:
                raise ArgumentError(f"the function was traced for {traced!r}, got {given!r}")
        return *(x for at, x in enumerate(leaves) if at not in self.fixed_inputs), *self.weights

    def note_updates(self, arguments: Sequence[Any]) -> None:
        """Autograd then refuses to use what a tensor held before."""
        updated = [arguments[at] for at in self.states if isinstance(arguments[at], torch.Tensor)]
        torch._C._increment_version(updated)

    def arrange(self, results: Any) -> Any:
        if self.gives_leaves:
            return results
        return self._nest(iter([results] if self.count == 1 else results or ()))

    def _nest(self, arrays: Any) -> Any:
        fixed, positions = self.fixed_results, range(self.results.num_leaves)
        leaves = [fixed[at] if at in fixed else next(arrays) for at in positions]
        return pytree.tree_unflatten(leaves, self.results)
