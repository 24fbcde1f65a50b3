"""Products and slices of CSR matrices."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from sluice import Csr, Error, RowSparse
from support.checks import assert_same
from support.elements import ELEMENTS, NARROW, assert_identical, small_integers
from support.row_sparse import assert_rows, densify, random_rows
from support.sparse_steps import (
    INDICES,
    Step,
    assert_matrix,
    csr_of,
    in_both_modes,
    malformed_matrices,
    varied_matrices,
    with_row_lengths,
)

CSR, RSP, DENSE = "!graph.csr<?x?xf32>", "!graph.rsp<?x?xf32>", "tensor<?x?xf32>"
A = scipy.sparse.csr_array(np.float32([[1, 0, 2, 0], [0, 0, 3, 4]]))
END = 2**63 - 1


def products(build, operand, masked=False):
    body = f"""
    %y = graph.dot %a, %b : {CSR}, {operand} -> {DENSE}
    %g = graph.dot transposed %a, %c : {CSR}, {operand} -> {RSP}"""
    arguments = {"a": CSR, "b": operand, "c": operand}
    return Step(build, arguments, body, {"y": DENSE, "g": RSP}, masked)


def slices(build, masked=False):
    body = f"""
    %window = graph.csr_slice %a[%r0 : %r1, %c0 : %c1] : {CSR} -> {CSR}
    %rows = graph.csr_slice %a[%r0 : %r1, :] : {CSR} -> {CSR}
    %left = graph.csr_slice %a[:, : %c1] : {CSR} -> {CSR}"""
    arguments = {"a": CSR} | dict.fromkeys(["r0", "r1", "c0", "c1"], "index")
    return Step(build, arguments, body, dict.fromkeys(["window", "rows", "left"], CSR), masked)


def whole_rows(rng, share, rows, width):
    ids = random_rows(rng, round(share * rows), rows, 0).ids
    return RowSparse(ids, small_integers(rng, (len(ids), width)), rows)


def test_worked_products(build):
    y, g = products(build, DENSE)(A, np.float32([[1], [2], [3], [4]]), np.float32([[1, 2], [3, 4]]))
    assert_same(y, np.float32([[7], [25]]))
    assert_rows(g, [0, 2, 3], np.float32([[1, 2], [0, 0], [11, 16], [12, 16]]))
    b = RowSparse(np.array([2]), np.float32([[3]]), 4)
    y, g = products(build, RSP)(A, b, RowSparse(np.array([1]), np.float32([[3, 4]]), 2))
    assert_same(y, np.float32([[6], [9]]))
    assert_rows(g, [0, 2, 3], np.float32([[0, 0], [0, 0], [9, 12], [12, 16]]))


@in_both_modes
@pytest.mark.parametrize("operand", [DENSE, RSP], ids=["dense", "row_sparse"])
def test_products_agree_with_scipy(build, rng, operand, masked):
    step = products(build, operand, masked)
    for a in varied_matrices(rng):
        for share, width in [(1, 1), (0, 3), (0.5, 0), (0.1, 4), (0.6, 33)]:
            b, c = (whole_rows(rng, share, rows, width) for rows in reversed(a.shape))
            y, g = step(a, b, c) if operand == RSP else step(a, densify(b), densify(c))
            assert_same(y, a @ densify(b))
            assert_rows(g, np.unique(a.indices), a.T @ densify(c))


@pytest.mark.parametrize("element", NARROW)
def test_products_of_narrow_floats_round_once(build, rng, element):
    csr, dense, rsp = (kind.replace("f32", element) for kind in (CSR, DENSE, RSP))
    run = build(f"""
    func.func @f(%a: {csr}, %b: {dense}, %c: {dense}) -> ({dense}, {rsp}) {{
      %y = graph.dot %a, %b : {csr}, {dense} -> {dense}
      %g = graph.dot transposed %a, %c : {csr}, {dense} -> {rsp}
      return %y, %g : {dense}, {rsp}
    }}""")
    dtype, a = ELEMENTS[element], with_row_lengths(rng, [9000, 0, 3, 700], 5)
    a.data += 4
    narrow = Csr(a.indptr, a.indices, a.data.astype(dtype), 5)
    for width in 1, 3, 8:
        b, c = (abs(small_integers(rng, (rows, width))) / 4 for rows in (5, 4))
        y, g = run(narrow, b.astype(dtype), c.astype(dtype))
        assert_identical(y, (a @ b).astype(dtype))
        assert_identical(g.values, (a.T @ c).astype(dtype))


def with_narrow_indices(a):
    a.indptr, a.indices = np.int32(a.indptr), np.int32(a.indices)
    return a


def test_an_argument_may_have_32_bit_indices(build, rng):
    body = f"""
    %y = graph.dot %a, %b : {CSR}, {DENSE} -> {DENSE}
    %g = graph.dot transposed %a, %y : {CSR}, {DENSE} -> {RSP}
    %offsets, %columns, %values = graph.unpack_csr %a : {CSR}"""
    arguments = {"a": CSR + " {graph.index_type = i32}", "b": DENSE}
    step = Step(build, arguments, body, {"y": DENSE, "g": RSP, "columns": INDICES, "a": CSR})
    for a in map(with_narrow_indices, varied_matrices(rng)):
        b = small_integers(rng, (a.shape[1], 2))
        y, g, columns, same = step(a, b)
        assert_same(y, a @ b)
        assert_rows(g, np.unique(a.indices), a.T @ (a @ b))
        assert_same(columns, np.int64(a.indices))
        assert_matrix(same, a)
    b = np.ones((4, 2), np.float32)
    for a, message in malformed_matrices():
        if str(2**40) not in message:
            step.fails("dot", message, with_narrow_indices(a), b)
    with pytest.raises(Error, match="'a': indices must be i32, got i64"):
        step(csr_of([0, 1], [2], [1], 4), b)


def test_nan_spreads_through_neither_absent_entries_nor_absent_rows(build):
    a = csr_of([0, 2, 4, 5], [0, 2, 1, 2, 3], [np.inf, 2, np.nan, np.nan, 1], 5)
    b = RowSparse(np.array([3, 4]), np.float32([[np.inf], [np.nan]]), 5)
    y, g = products(build, RSP)(a, b, RowSparse(np.array([0]), np.float32([[-1]]), 3))
    assert_same(y, np.float32([[0], [0], [np.inf]]))
    assert_rows(g, [0, 1, 2, 3], np.float32([[-np.inf], [0], [-2], [0], [0]]))


def test_products_with_f64_vectors_in_a_very_wide_matrix(build):
    csr, rsp = "!graph.csr<?x?xf64>", "!graph.rsp<?xf64>"
    body = f"""
    %g = graph.dot transposed %a, %c : {csr}, {rsp} -> {rsp}
    %y = graph.dot %a, %g : {csr}, {rsp} -> tensor<?xf64>"""
    step = Step(build, {"a": csr, "c": rsp}, body, {"g": rsp, "y": "tensor<?xf64>"})
    a = csr_of([0, 2, 4], [2**50, 7, 2**50, 9], np.float64([1, 2, 3, 4]), 2**51)
    g, y = step(a, RowSparse(np.array([1]), np.float64([2**40 + 1]), 2))
    assert_same(g.ids, [7, 9, 2**50])
    assert_same(g.values, np.float64([0, 4, 3]) * (2**40 + 1))
    assert_same(y, np.float64([3, 25]) * (2**40 + 1))
    for a, message in malformed_matrices():
        a.data = np.float64(a.data)
        step.fails("dot", message, a, RowSparse(np.array([0, 2]), np.ones(2), 3))


@pytest.mark.parametrize("operand", [DENSE, RSP], ids=["dense", "row_sparse"])
def test_products_check_their_operands(build, rng, operand):
    step = products(build, operand)

    def others(*rows):
        values = [whole_rows(rng, 0.7, count, 2) for count in rows]
        return values if operand == RSP else map(densify, values)

    for a, message in malformed_matrices():
        step.fails("dot", message, a, *others(4, 3))
        step(A, *others(4, 2))
    message = "sizes must be equal, but axis 1 of 'a' is 4 and axis 0 of 'b' is 5"
    step.fails("dot", message, A, *others(5, 2))


@pytest.mark.parametrize("ids", [[1, 0], [0, 2**40], [-(2**40), 0]])
def test_a_malformed_row_sparse_factor_fails_the_step(build, ids):
    b, c = (RowSparse(np.array(ids), np.ones((2, 3), np.float32), rows) for rows in (4, 2))
    with pytest.raises(Error, match=r"mlir:1:\d+: 'b': row id"):
        products(build, RSP)(A, b, c)


def test_products_repeat_bit_for_bit(build, rng):
    step, a = products(build, RSP), with_row_lengths(rng, [30000, 5, 30000], 3)
    a.data = np.sin(np.arange(a.nnz, dtype=np.float32))
    b = random_rows(rng, 2, 3, 5)
    runs = [step(a, b, b) for _ in range(10)]
    assert len({y.tobytes() + g.values.tobytes() for y, g in runs}) == 1


def window_of(a, rows, columns):
    """SciPy's slice, but certain to keep the order of the entries."""
    row_range, column_range = range(a.shape[0])[rows], range(a.shape[1])[columns]
    row_ids = np.repeat(np.arange(a.shape[0]), np.diff(a.indptr))
    kept = np.isin(row_ids, row_range) & np.isin(a.indices, column_range)
    offsets = np.searchsorted(row_ids[kept], row_range.start + np.arange(len(row_range) + 1))
    return csr_of(offsets, a.indices[kept] - column_range.start, a.data[kept], len(column_range))


def test_worked_slice(build):
    window, _, _ = slices(build)(A, 0, 2, 1, 3)
    assert_matrix(window, csr_of([0, 1, 2], [1, 1], [2, 3], 2))


@in_both_modes
def test_slices_clamp_like_python_and_keep_the_order(build, rng, masked):
    step = slices(build, masked)
    for a in varied_matrices(rng):
        reach = np.repeat(a.shape, 2) + 2
        drawn = rng.integers(-reach, reach, (4, 4)).tolist()
        for r0, r1, c0, c1 in [(0, END, -END - 1, END), (1, -1, 1, -1), (2, 1, END, 0), *drawn]:
            window, rows, left = step(a, r0, r1, c0, c1)
            assert_matrix(window, window_of(a, slice(r0, r1), slice(c0, c1)))
            assert_matrix(rows, window_of(a, slice(r0, r1), slice(None)))
            assert_matrix(left, window_of(a, slice(None), slice(c1)))


@in_both_modes
def test_slices_of_a_sorted_matrix_with_constant_bounds(build, rng, masked):
    body = f"""
    %one = arith.constant 1 : index
    %four = arith.constant 4 : index
    %back = arith.constant -2 : index
    %a = graph.cast_storage %x : {DENSE} -> {CSR}
    %whole = graph.csr_slice %a[:, :] : {CSR} -> {CSR}
    %head = graph.csr_slice %whole[%one : %four, : %back] : {CSR} -> {CSR}
    %tail = graph.csr_slice %a[%back :, :] : {CSR} -> {CSR}
    %dense = graph.cast_storage %head : {CSR} -> {DENSE}"""
    step = Step(build, {"x": DENSE}, body, {"dense": DENSE, "tail": CSR}, masked)
    for shape in [(0, 0), (1, 1), (3, 2), (9, 70)]:
        for x in (small_integers(rng, shape), np.ones(shape, np.float32)):
            dense, tail = step(x)
            assert_same(dense, x[1:4, :-2])
            assert_matrix(tail, scipy.sparse.csr_array(x[-2:]))


def test_minibatches_in_a_loop(build, rng):
    matrix, batch, vector = "!graph.csr<7x4xf32>", "!graph.csr<?x4xf32>", "tensor<4xf32>"
    body = f"""
    %c0 = arith.constant 0 : index
    %c3 = arith.constant 3 : index
    %c7 = arith.constant 7 : index
    %last = scf.for %first = %c0 to %c7 step %c3 iter_args(%w = %start) -> {vector} {{
      %end = arith.addi %first, %c3 : index
      %x = graph.csr_slice %a[%first : %end, :] : {matrix} -> {batch}
      %y = graph.dot %x, %w : {batch}, {vector} -> tensor<?xf32>
      %g = graph.dot transposed %x, %y : {batch}, tensor<?xf32> -> !graph.rsp<4xf32>
      %next = graph.add_n %w, %g : {vector}, !graph.rsp<4xf32> -> {vector}
      scf.yield %next : {vector}
    }}"""
    step = Step(build, {"a": matrix, "start": vector}, body, {"last": vector})
    a, w = with_row_lengths(rng, [2, 0, 5, 1, 1, 0, 3], 4), np.float32([1, 2, 3, 4])
    (last,) = step(a, w)
    for x in np.split(a.toarray(), [3, 6]):
        w = w + x.T @ (x @ w)
    assert_same(last, w)


def test_a_slice_checks_the_whole_matrix(build):
    step = slices(build)
    for a, message in malformed_matrices():
        for bounds in [(0, 3, 0, 4), (1, 2, 1, 2), (3, 3, 0, 0)]:
            step.fails("csr_slice", message, a, *bounds)
        assert_matrix(step(A, 0, 2, 0, 4)[0], A)


@pytest.mark.parametrize(
    "name",
    ["LFAT5_hypersparse", "bcsstk13", "cora", "empty", "lp_afiro", "west0067", "zenios"],
)
def test_real_matrices(build, rng, shared_data, name):
    csr, rsp, dense = (kind.replace("f32", "f64") for kind in (CSR, RSP, DENSE))
    body = f"""
    %c0 = arith.constant 0 : index
    %c3 = arith.constant 3 : index
    %c1 = arith.constant 1 : index
    %m = tensor.dim %like, %c0 : tensor<?x?x0xi1>
    %n = tensor.dim %like, %c1 : tensor<?x?x0xi1>
    %a = graph.coo_to_csr %i, %j, %v rows %m columns %n
        : {INDICES}, {INDICES}, tensor<?xf64> -> {csr}
    %part = graph.csr_slice %a[%c3 :, %c1 :] : {csr} -> {csr}
    %dense = graph.cast_storage %part : {csr} -> {dense}
    %g = graph.dot transposed %a, %b : {csr}, {rsp} -> {rsp}
    %y = graph.dot %a, %g : {csr}, {rsp} -> {dense}"""
    arguments = {"i": INDICES, "j": INDICES, "v": "tensor<?xf64>", "like": "tensor<?x?x0xi1>"}
    step = Step(build, arguments | {"b": rsp}, body, {"a": csr, "dense": dense, "y": dense})
    entries = scipy.sparse.coo_array(
        scipy.io.mmread(shared_data / "mtx" / f"{name}.mtx"), dtype=float
    )
    expected, rows = entries.tocsr(), entries.shape[0]
    b = random_rows(rng, rows // 2, rows, 3)
    b = replace(b, values=np.float64(b.values))

    indices = [ids.astype(np.int64) for ids in (entries.row, entries.col)]
    a, part, y = step(*indices, entries.data, np.empty((*entries.shape, 0), bool), b)

    assert_matrix(a, expected)
    assert_same(part, expected.toarray()[3:, 1:])
    # Terms may cancel, so rounding follows their magnitudes and not that of their sum.
    bound = 1e-12 * (abs(expected) @ (abs(expected).T @ abs(densify(b))))
    assert np.all(abs(y - expected @ (expected.T @ densify(b))) <= bound)
