"""Row-sparse and CSR arrays, inside `sluice.jit`. See docs/ops.md for each op."""

from sluice._tracing.operands import Operand, Shape, array_of, shape_of
from sluice._tracing.trace import error, graph
from sluice._tracing.tracer import Tracer, wrap

__all__ = [
    "add_n",
    "coo_to_csr",
    "retain",
    "square_sum",
    "square_sum_grad",
    "to_csr",
    "to_dense",
    "to_row_sparse",
]


def coo_to_csr(row_ids: Operand, column_ids: Operand, values: Operand, shape: Shape) -> Tracer:
    """A CSR matrix from entries in any order. Repeats add."""
    if len(sizes := shape_of(shape)) != 2:
        raise error(f"a matrix has 2 sizes, got {len(sizes)}")
    return wrap(
        graph().coo_to_csr(array_of(row_ids), array_of(column_ids), array_of(values), *sizes)
    )


def to_dense(x: Operand) -> Tracer:
    """Zeros where nothing is stored."""
    return wrap(graph().cast_storage(array_of(x), "dense"))


def to_row_sparse(x: Operand) -> Tracer:
    """Stores each row that has a nonzero element."""
    return wrap(graph().cast_storage(array_of(x), "row_sparse"))


def to_csr(x: Operand) -> Tracer:
    """Stores each nonzero element."""
    return wrap(graph().cast_storage(array_of(x), "csr"))


def retain(x: Operand, ids: Operand) -> Tracer:
    """Stores exactly the rows `ids` of a row-sparse array. They must ascend strictly."""
    return wrap(graph().sparse_retain(array_of(x), array_of(ids)))


def add_n(*terms: Operand) -> Tracer:
    """The sum of dense and row-sparse arrays, which is row-sparse if they all are."""
    return wrap(graph().add_n([*map(array_of, terms)]))


def square_sum(x: Operand, axis: int, *, keepdims: bool = False) -> Tracer:
    """`(x**2).sum(axis)` for a row-sparse matrix."""
    return wrap(graph().square_sum(array_of(x), axis, keepdims))


def square_sum_grad(gradient: Operand, x: Operand, axis: int, *, keepdims: bool = False) -> Tracer:
    """The row-sparse gradient of `x`, from that of `square_sum`'s result."""
    return wrap(graph().square_sum_grad(array_of(gradient), array_of(x), axis, keepdims))
