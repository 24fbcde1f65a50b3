"""Writes FX nodes into the current trace."""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch._subclasses.fake_tensor import unset_fake_temporarily
from torch.fx import GraphModule, Node
from torch.utils import _pytree as pytree

from sluice._errors import TraceError
from sluice._native.builder import BuildError, Value
from sluice._torch import scalars
from sluice._torch.nodes import (
    attribute_of,
    dtype_name,
    fake,
    is_tensor,
    is_view,
    location_of,
    name_of,
    placeholders,
    static_size,
    subgraphs,
    written_roots,
)
from sluice._torch.ops.views import alias, undo_by_position
from sluice._torch.rules import Op, Rule, UnsupportedError, cast, rule_for, value
from sluice._tracing import control
from sluice._tracing.cells import Cell, View
from sluice._tracing.operands import DYNAMIC, sizes, value_of
from sluice._tracing.trace import current, graph
from sluice._tracing.tracer import Tracer, weak

DTYPES = {
    *(torch.bool, torch.int8, torch.uint8, torch.int32, torch.int64),
    *(torch.float16, torch.bfloat16, torch.float32, torch.float64),
    *(torch.complex64, torch.complex128),
}
_COND, _WHILE_LOOP = torch.ops.higher_order.cond, torch.ops.higher_order.while_loop


class RefusedError(Exception):
    """A node could not be written. `culprit` is that node, or one in a function of it."""

    def __init__(self, node: Node, culprit: Node, detail: str) -> None:
        self.node, self.culprit, self.detail = node, culprit, detail


def lacks(node: Node) -> list[tuple[Node, str]]:
    """The ops that are known to be missing without trying them, each with a detail."""
    if node.op != "call_function" or node.target in (operator.getitem, *scalars.FUNCTIONS):
        return []
    if node.target is _WHILE_LOOP and any(
        root.op == "placeholder"
        for one in subgraphs(node)
        for root in written_roots(one.graph.nodes)
    ):
        return [(node, "that updates its operands")]
    if node.target in (_COND, _WHILE_LOOP):
        inner = (inner for function in subgraphs(node) for inner in function.graph.nodes)
        return [lack for one in inner for lack in lacks(one)]
    if not (found := rule_for(node.target)):
        return [(node, "")]
    results, operands = (
        pytree.tree_leaves([*map(fake, x)]) for x in ([node], node.all_input_nodes)
    )
    problems = [problem_with(x, takes_csr=False) for x in results]
    problems += [problem_with(x, takes_csr=found.takes_csr) for x in operands]
    return [(node, problem) for problem in problems if problem][:1]


def problem_with(x: Any, *, takes_csr: bool = True) -> str | None:
    if not isinstance(x, torch.Tensor):
        return None
    if x.dtype not in DTYPES:
        return f"of {dtype_name(x.dtype)}"
    if x.device.type not in ("cpu", "cuda"):
        return f"on {x.device.type}"
    is_known = x.layout == torch.strided or (takes_csr and x.is_sparse_csr)
    return None if is_known else f"in the layout {x.layout}"


def constant(tensor: torch.Tensor) -> Value:
    if tensor.is_sparse_csr:
        offsets, columns = (
            constant(x.long()) for x in (tensor.crow_indices(), tensor.col_indices())
        )
        return graph().pack_csr(offsets, columns, constant(tensor.values()), Value(tensor.shape[1]))
    with unset_fake_temporarily():
        packed = tensor.detach().cpu().resolve_conj().resolve_neg().contiguous()
        elements = packed.reshape(-1).view(torch.uint8).numpy().tobytes() if packed.numel() else b""
    return graph().constant(dtype_name(tensor.dtype), tensor.shape, elements)


def _conformed(x: Value, node: Node) -> Value:
    """With PyTorch's dtype and static sizes, which decide what broadcasts."""
    x, shape = cast(x, dtype_name(fake(node).dtype)), [*map(static_size, fake(node).shape)]
    if not shape:
        return graph().reshape(x, []) if x.shape else x
    if all(own != DYNAMIC or size is None for own, size in zip(x.shape, shape, strict=True)):
        return x
    pairs = zip(sizes(x), shape, strict=True)
    return graph().reshape(x, [own if size is None else Value(size) for own, size in pairs])


def _held(result: Any, node: Node) -> Any:
    """What a rule gave, as the translator keeps it."""
    return Cell(_conformed(result, node), is_array=True) if is_tensor(node) else result


def _read(held: Any) -> Any:
    return pytree.tree_map_only(Cell, lambda cell: cell.read(), held)


class Translator:
    """It keeps a cell for each tensor, and a value or a Python number for each scalar."""

    def __init__(self, known: dict[Node, Any]) -> None:
        self.known = known

    def run(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            if location := location_of(node):
                current().at(location)
            try:
                self.known[node] = self._translate(node)
            except RefusedError as inner:
                raise RefusedError(node, inner.culprit, inner.detail) from None
            except UnsupportedError as failure:
                raise RefusedError(node, node, str(failure)) from None
            except (BuildError, TraceError) as failure:
                reason = str(failure).removeprefix(f"{current().location}: ")
                raise RefusedError(node, node, f"in this form ({reason})") from None

    def _look_up(self, arguments: Any) -> Any:
        return torch.fx.map_arg(arguments, self.known.__getitem__)

    def _translate(self, node: Node) -> Any:
        if node.op == "get_attr":
            held = attribute_of(node)
            return Cell(constant(held), is_array=True) if isinstance(held, torch.Tensor) else held
        args = self._look_up(node.args)
        if node.target is operator.getitem:
            return _held(args[0][args[1]], node)
        if node.target in scalars.FUNCTIONS:
            return scalars.FUNCTIONS[node.target](*args)
        if node.target is _COND:
            return _cond(*args)
        if node.target is _WHILE_LOOP:
            return _while_loop(*args)
        found = rule_for(node.target)
        assert found, name_of(node)
        given, options = _bind(node, args, self._look_up(node.kwargs))
        return _apply(found, Op(node, _read(options)), given)


def _bind(node: Node, args: Sequence[Any], kwargs: Any) -> tuple[list[Any], dict[str, Any]]:
    positional, options = [*args], {}
    for declared in node.target._schema.arguments[len(args) :]:
        given = kwargs.get(declared.name, declared.default_value)
        if declared.kwarg_only:
            options[declared.name] = given
        else:
            positional.append(given)
    return positional, options


def _apply(found: Rule, op: Op, given: list[Any]) -> Any:
    first, rest = given[0], _read(given[1:])
    if found.function is alias:
        return first
    if op.node.target._schema.is_mutable:
        first.update(lambda target: found.function(op, target, *rest))
        return first
    if found.function in (scalars.size, scalars.count):
        return found.function(op, first.first, *rest)
    if not is_view(op.node):
        return _held(found.function(op, _read(first), *rest), op.node)

    def get(base: Value) -> Value:
        return _conformed(found.function(op, base, *rest), op.node)

    def put(base: Value, new: Value) -> Value:
        if found.undo:
            return found.undo(op, base, new, *rest)
        return undo_by_position(lambda positions: found.function(op, positions, *rest), base, new)

    return View(first, get, put, is_packed=True)


def _to_tracer(held: Any) -> Any:
    return Tracer(held) if isinstance(held, Cell) else weak(value(held))


def _callable(function: GraphModule, captured: Sequence[Any]) -> Callable[..., Any]:
    """It takes the values that a loop carries, and gives tracers."""

    def call(carried: Sequence[Any] = ()) -> Any:
        parameters = placeholders(function)
        own = [_held(value_of(x), p) for x, p in zip(carried, parameters, strict=False)]
        inner = Translator(dict(zip(parameters, [*own, *captured], strict=True)))
        inner.run(n for n in function.graph.nodes if n.op not in ("placeholder", "output"))
        returned = pytree.tree_leaves(inner._look_up(function.graph.output_node().args))
        return [None if x is None else _to_tracer(x) for x in returned]

    return call


def _values(results: Sequence[Any]) -> list[Value | None]:
    return [None if x is None else value_of(x) for x in results]


def _cond(truth: Any, if_true: GraphModule, if_false: GraphModule, operands: Any) -> Any:
    branches = [_callable(branch, operands) for branch in (if_true, if_false)]
    return _values(control.cond(_to_tracer(truth), *branches))


def _while_loop(test: GraphModule, body: GraphModule, initial: Any, captured: Any) -> Any:
    holds, carried = _callable(test, captured), [*map(_to_tracer, initial)]
    return _values(control.while_loop(lambda c: holds(c)[0], _callable(body, captured), carried))
