"""Undoes functionalization, which updates a copy of an argument and then copies all of it back.

`x.copy_(x.index_put(...))` becomes `x.index_put_(...)`, through any chain of such updates, and
through the branches of `torch.cond`.
"""

from collections.abc import Iterator

import torch
from torch.fx import GraphModule, Node
from torch.utils import _pytree as pytree

from sluice._torch.nodes import (
    fake,
    has_effect,
    is_view,
    maker_of,
    placeholders,
    subgraphs,
    written_by,
)
from sluice._torch.rules import rule_for

aten = torch.ops.aten

_VIEWS_WRITTEN = {
    aten.slice_scatter.default: aten.slice.Tensor,
    aten.select_scatter.default: aten.select.int,
}


def reinplace(module: GraphModule) -> None:
    for copy in module.graph.find_nodes(op="call_function", target=aten.copy_.default):
        argument, new = copy.args[:2]
        if argument.op == "placeholder" and _can_share(argument, new, copy):
            module.graph.erase_node(copy)
            _share(argument, new)


def _branch_ends(argument: Node, result: Node) -> Iterator[tuple[Node, Node, Node]]:
    """For each branch: its own name for the argument, what it returns, and its last node."""
    cond, position = result.args
    for branch in subgraphs(cond):
        output = branch.graph.output_node()
        yield placeholders(branch)[cond.args[3].index(argument)], output.args[0][position], output


def _readers(root: Node) -> Iterator[Node]:
    """A node comes once for each time that it is given the memory."""
    for user in root.users:
        if is_view(user) and user.args[0] is root:
            yield from _readers(user)
        elif user.target is not aten.sym_size.int:
            yield from [user] * pytree.tree_leaves((user.args, user.kwargs)).count(root)


def _can_share(argument: Node, new: object, successor: Node) -> bool:
    """Whether `new` can live in the argument's memory until `successor` takes that over."""
    if new is argument:
        return True
    if not isinstance(new, Node) or new.op != "call_function":
        return False
    maker, readers = maker_of(new), [*_readers(new)]
    if readers.count(successor) > 1 or any(n > successor or new in written_by(n) for n in readers):
        return False
    needs_old = [node for node in _readers(argument) if maker <= node < successor]
    if maker.target is torch.ops.higher_order.cond:
        is_only_operand = needs_old == [maker] and argument in maker.args[3]
        return is_only_operand and all(_can_share(*ends) for ends in _branch_ends(argument, new))
    if new.target is not aten.clone.default and not _in_place_form(new):
        return False
    base = new.args[0]
    return needs_old == [new] * (base is argument) and _can_share(argument, base, new)


def _in_place_form(node: Node) -> object:
    if node.target in _VIEWS_WRITTEN:
        return _VIEWS_WRITTEN[node.target]
    if not (found := rule_for(node.target)) or not found.is_update:
        return None
    packet = getattr(aten, f"{node.target._opname}_", None)
    return getattr(packet, node.target._overloadname, None)


def _share(argument: Node, new: Node) -> None:
    if new is argument:
        return
    if maker_of(new) is not new:
        for parameter, returned, output in [*_branch_ends(argument, new)]:
            _share(parameter, returned)
            # The other results keep their positions.
            with output.graph.inserting_before(output):
                filler = output.graph.call_function(aten.new_empty.default, (parameter, []))
            filler.meta["val"] = fake(parameter).new_empty([])
            output.update_arg(0, [filler if x is parameter else x for x in output.args[0]])
            output.graph.eliminate_dead_code(has_effect)
            output.graph.owning_module.recompile()
    else:
        _share(argument, new.args[0])
        _write_to(argument, new)
    new.replace_all_uses_with(argument)


def _write_to(argument: Node, new: Node) -> None:
    if new.target in _VIEWS_WRITTEN:
        view, source, window = _VIEWS_WRITTEN[new.target], new.args[1], new.args[2:]
        with new.graph.inserting_before(new):
            part = new.graph.call_function(view, (argument, *window), new.kwargs)
        part.meta = new.meta | {"val": fake(source)}
        new.target, new.args, new.kwargs = aten.copy_.default, (part, source), {}
        new.meta["val"] = fake(source)
    elif new.target is not aten.clone.default:
        new.target = _in_place_form(new)
