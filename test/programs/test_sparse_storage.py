"""The ways into and out of the sparse types."""

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse

from sluice import Error, RowSparse
from support.checks import assert_close, assert_same
from support.elements import small_integers
from support.row_sparse import X, assert_rows, densify, random_rows
from support.sparse_steps import (
    INDICES,
    Step,
    assert_matrix,
    csr_of,
    in_both_modes,
    malformed_matrices,
    varied_matrices,
)
from support.spelling import NO_SYNC, program

CSR, RSP, DENSE = "!graph.csr<?x?xf32>", "!graph.rsp<?x?xf32>", "tensor<?x?xf32>"
VECTOR = "tensor<?xf32>"
COO = {"i": "tensor<?xi32>", "j": INDICES, "v": VECTOR, "like": "tensor<?x?x0xi1>"}


def from_dense(build, masked=False):
    body = f"""
    %rows = graph.cast_storage %x : {DENSE} -> {RSP}
    %matrix = graph.cast_storage %x : {DENSE} -> {CSR}
    %same_rows = graph.cast_storage %rows : {RSP} -> {RSP}
    %from_rows = graph.cast_storage %rows : {RSP} -> {DENSE}
    %from_matrix = graph.cast_storage %matrix : {CSR} -> {DENSE}"""
    results = {"same_rows": RSP, "matrix": CSR, "from_rows": DENSE, "from_matrix": DENSE}
    return Step(build, {"x": DENSE}, body, results, masked)


def from_csr(build, masked=False):
    body = f"""
    %dense = graph.cast_storage %a : {CSR} -> {DENSE}
    %same = graph.cast_storage %a : {CSR} -> {CSR}"""
    return Step(build, {"a": CSR}, body, {"dense": DENSE, "same": CSR}, masked)


def from_coo(build, masked=False):
    """The shape is that of `like`, which has no elements."""
    body = f"""
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %m = tensor.dim %like, %c0 : tensor<?x?x0xi1>
    %n = tensor.dim %like, %c1 : tensor<?x?x0xi1>
    %a = graph.coo_to_csr %i, %j, %v rows %m columns %n
        : tensor<?xi32>, {INDICES}, {VECTOR} -> {CSR}"""
    return Step(build, COO, body, {"a": CSR}, masked)


def coo(i, j, values, shape):
    arrays = np.array(i, np.int32), np.array(j, np.int64), np.array(values, np.float32)
    return *arrays, np.empty((*shape, 0), bool)


def test_nan_is_stored_and_negative_zero_is_not(build):
    x = np.array([[0, 2, 0], [-0.0, 0, 0], [np.nan, -0.0, 3]], np.float32)
    rows, matrix, from_rows, from_matrix = from_dense(build)(x)
    assert_rows(rows, [0, 2], x)
    assert_matrix(matrix, csr_of([0, 1, 1, 3], [1, 0, 2], [2, np.nan, 3], 3))
    assert_same(from_rows, x)
    assert_same(from_matrix, x)
    assert np.argwhere(np.signbit(from_rows)).tolist() == [[2, 1]]
    assert not np.signbit(from_matrix).any()


@in_both_modes
def test_dense_goes_to_each_format_and_back(build, rng, masked):
    step = from_dense(build, masked)
    shapes = [(0, 0), (0, 3), (3, 0), (1, 1), (5, 4), (1025, 3), (256, 128), (3, 10923), (32769, 1)]
    for shape in shapes:
        for density in (1, 0, 0.3 / max(shape[1], 1), 0.5):
            x = rng.standard_normal(shape, np.float32) * (rng.random(shape) < density)
            rows, matrix, from_rows, from_matrix = step(x)
            assert_rows(rows, np.flatnonzero(x.any(axis=1)), x)
            assert_matrix(matrix, scipy.sparse.csr_array(x))
            assert_same(from_rows, x)
            assert_same(from_matrix, x)


def test_rows_of_any_rank_and_fixed_sizes(build, rng):
    vector, cube = "!graph.rsp<?xi1>", "!graph.rsp<9x?x2xi32>"
    body = f"""
    %flags = graph.cast_storage %x : tensor<?xi1> -> {vector}
    %planes = graph.cast_storage %y : tensor<9x?x2xi32> -> {cube}
    %back = graph.cast_storage %planes : {cube} -> tensor<9x?x2xi32>"""
    results = {"flags": vector, "planes": cube, "back": "tensor<9x?x2xi32>"}
    step = Step(build, {"x": "tensor<?xi1>", "y": "tensor<9x?x2xi32>"}, body, results)
    x, y = rng.random(70) < 0.5, (rng.random((9, 5, 2)) < 0.1).astype(np.int32)
    flags, planes, back = step(x, y)
    assert_rows(flags, np.flatnonzero(x), x)
    assert_rows(planes, np.flatnonzero(y.any(axis=(1, 2))), y)
    assert_same(back, y)


@in_both_modes
def test_repeated_columns_add_in_the_dense_form_and_stay_in_a_copy(build, rng, masked):
    step = from_csr(build, masked)
    assert_same(step(csr_of([0, 3], [2, 0, 2], [1, 5, 2], 3))[0], np.float32([[5, 0, 3]]))
    for a in varied_matrices(rng):
        dense, same = step(a)
        assert_same(dense, a.toarray())
        assert_matrix(same, a)


def test_repeated_columns_of_bools_are_ored(build):
    body = "%dense = graph.cast_storage %a : !graph.csr<?x?xi1> -> tensor<?x?xi1>"
    step = Step(build, {"a": "!graph.csr<?x?xi1>"}, body, {"dense": "tensor<?x?xi1>"})
    (dense,) = step(csr_of([0, 3], [2, 0, 2], np.array([False, True, True]), 3))
    assert_same(dense, [[True, False, True]])
    values = np.array([True] * 256 + [False] * 2)
    assert_same(step(csr_of([0, 258], [1] * 256 + [0] * 2, values, 2))[0], [[False, True]])
    for a, message in malformed_matrices():
        step.fails("cast_storage", message, csr_of(a.indptr, a.indices, a.data != 0, 4))


def test_a_cast_checks_its_matrix(build):
    step = from_csr(build)
    for a, message in malformed_matrices():
        step.fails("cast_storage", message, a)
        assert_same(step(csr_of([0, 1], [1], [7], 2))[0], np.float32([[0, 7]]))
    message = "row offsets must rise from 0 to the 2 stored entries, but one is 0"
    step.fails("cast_storage", message, csr_of([0], [0, 0], [1, 2], 4))
    message = "column 0 is out of range for a matrix of 0 columns"
    step.fails("cast_storage", message, csr_of([0, 1], [0], [1], 0))


@in_both_modes
def test_coo_entries_come_in_any_order_and_repeats_add(build, rng, masked):
    step = from_coo(build, masked)
    for a in varied_matrices(rng):
        entries, order = a.tocoo(), rng.permutation(a.nnz)
        (actual,) = step(*coo(entries.row[order], entries.col[order], entries.data[order], a.shape))
        assert_matrix(actual, entries.tocsr())


def test_coo_keeps_nan_and_zero_sums_in_the_widest_matrix(build):
    width = 2**60
    csr = f"!graph.csr<?x{width}xf32>"
    body = f"""
    %c0 = arith.constant 0 : index
    %m = tensor.dim %like, %c0 : tensor<?x?x0xi1>
    %a = graph.coo_to_csr %i, %j, %v rows %m : tensor<?xi32>, {INDICES}, {VECTOR} -> {csr}"""
    step = Step(build, COO, body, {"a": csr})
    entries = [3, 0, 3, 0, 3], [width - 1, 5, 2, 5, width - 1], [np.nan, 1, -0.0, -1, 4]
    message = f"a matrix of this many rows may have {2**62 // 9} columns at most, got {width}"
    step.fails("coo_to_csr", message, *coo(*entries, (9, 0)))
    expected = csr_of([0, 1, 1, 1, 3], [5, 2, width - 1], [0, 0, np.nan], width)
    assert_matrix(step(*coo(*entries, (4, 0)))[0], expected)


def test_sums_of_repeats_have_one_bit_pattern(build):
    step, values = from_coo(build), np.sin(np.arange(60000))
    entries = coo(np.ones(60000), np.ones(60000), values, (2, 2))
    sums = [step(*entries)[0].data for _ in range(10)]
    assert len({total.tobytes() for total in sums}) == 1
    assert_close(sums[0], [values.sum()], 1e-3)


def test_coo_checks_its_entries(build):
    step = from_coo(build)
    for i, j, shape, message in [
        ([0, 3], [0, 0], (3, 4), "row 3 is out of range for a matrix of 3 rows"),
        ([-1, 0], [0, 0], (3, 4), "row -1 is out of range for a matrix of 3 rows"),
        ([0, 0], [0, 0], (0, 4), "row 0 is out of range for a matrix of 0 rows"),
        ([0, 0], [4, 0], (3, 4), "column 4 is out of range for a matrix of 4 columns"),
        ([0, 0], [0, -(2**63)], (3, 4), f"column {-(2**63)} is out of range"),
        ([0, 0], [0, 0], (3, 0), "column 0 is out of range for a matrix of 0 columns"),
        ([0], [0, 0], (3, 4), "sizes must be equal, but axis 0 of 'v' is 2 and axis 0 of 'i' is 1"),
    ]:
        step.fails("coo_to_csr", message, *coo(i, j, [1, 2], shape))
        assert_matrix(step(*coo([1], [0], [7], (2, 1)))[0], csr_of([0, 0, 1], [0], [7], 1))


def test_coo_in_column_order_multiplies_correctly(build):
    body = f"""
    %a = graph.coo_to_csr %i, %j, %v : {INDICES}, {INDICES}, {VECTOR} -> !graph.csr<2x2xf32>
    %y = graph.dot %a, %b : !graph.csr<2x2xf32>, tensor<2xf32> -> tensor<2xf32>"""
    arguments = {"i": INDICES, "j": INDICES, "v": VECTOR, "b": "tensor<2xf32>"}
    step = Step(build, arguments, body, {"y": "tensor<2xf32>"})
    i, j = np.array([0, 1, 0, 1]), np.array([0, 0, 1, 1])
    assert_same(step(i, j, np.float32([1, 3, 2, 4]), np.float32([1, 10]))[0], np.float32([21, 43]))


@pytest.mark.parametrize(
    ("element", "dtype"),
    [("ui8", np.uint8), ("i64", np.int64), ("f16", np.float16), ("bf16", ml_dtypes.bfloat16)],
)
def test_other_elements_go_through_every_format(build, rng, element, dtype):
    csr, rsp, dense, vector = (kind.replace("f32", element) for kind in (CSR, RSP, DENSE, VECTOR))
    body = f"""
    %m = arith.constant 30 : index
    %a = graph.coo_to_csr %i, %j, %v rows %m columns %m : {INDICES}, {INDICES}, {vector} -> {csr}
    %dense = graph.cast_storage %a : {csr} -> {dense}
    %rows = graph.cast_storage %dense : {dense} -> {rsp}
    %matrix = graph.cast_storage %dense : {dense} -> {csr}
    %offsets, %columns, %values = graph.unpack_csr %matrix : {csr}"""
    results = {"dense": dense, "rows": rsp, "values": vector}
    step = Step(build, {"i": INDICES, "j": INDICES, "v": vector}, body, results, masked=True)
    for count, side in [(0, 30), (1, 30), (20, 30), (9000, 30), (9000, 1)]:
        i, j = rng.integers(0, side, (2, count))
        # Their sums wrap in ui8, and would stall in a 16-bit float.
        terms = rng.integers(0, 4, count) * (2**53 + 1 if element == "i64" else 1)
        sums = np.zeros((30, 30), np.int64)
        np.add.at(sums, (i, j), terms)
        expected = sums.astype(dtype)
        actual, rows, values = step(i, j, terms.astype(dtype))
        assert_same(actual, expected)
        assert_rows(rows, np.flatnonzero((expected != 0).any(axis=1)), expected)
        assert_same(values, expected[expected != 0])


def test_unpack_csr_gives_checked_arrays(build, rng):
    body = f"%offsets, %columns, %values = graph.unpack_csr %a : {CSR}"
    results = {"offsets": INDICES, "columns": INDICES, "values": VECTOR}
    step = Step(build, {"a": CSR}, body, results)
    for a, message in malformed_matrices():
        step.fails("unpack_csr", message, a)
    for a in varied_matrices(rng):
        for actual, expected in zip(step(a), (a.indptr, a.indices, a.data), strict=True):
            assert_same(actual, expected)


def test_pack_csr_checks_and_widens_its_arrays(build):
    narrow, csr = "tensor<?xi32>", "!graph.csr<?x4xf32>"
    body = f"%a = graph.pack_csr %offsets, %j, %v : {narrow}, {INDICES}, {VECTOR} -> {csr}"
    step = Step(build, {"offsets": narrow, "j": INDICES, "v": VECTOR}, body, {"a": csr})
    for a, message in malformed_matrices():
        if np.abs(a.indptr).max() < 2**31:
            step.fails("pack_csr", message, a.indptr.astype(np.int32), a.indices, a.data)
    offsets, columns, values = np.int32([0, 0, 3]), np.array([3, 0, 3]), np.float32([1, 0, 2])
    message = "sizes must be equal, but axis 0 of "
    step.fails("pack_csr", message + "'offsets' is 0", offsets[:0], columns[:0], values[:0])
    step.fails("pack_csr", message + "'v' is 3", offsets, columns[:2], values)
    assert_matrix(step(offsets, columns, values)[0], csr_of(offsets, columns, values, 4))


def test_pack_checks_and_widens_its_ids(build):
    rsp = "!graph.rsp<5x?xf32>"
    body = f"%x = graph.pack %ids, %rows : tensor<?xi32>, {DENSE} -> {rsp}"
    step = Step(build, {"ids": "tensor<?xi32>", "rows": DENSE}, body, {"x": rsp})
    for ids, message in [
        ([1, 5], "row id 5 is out of range for 5 rows"),
        ([-1, 2], "row id -1 is out of range for 5 rows"),
        ([3, 3], "row ids must ascend strictly, but 3 does not"),
        ([0], "sizes must be equal, but axis 0 of 'ids' is 1 and axis 0 of 'rows' is 2"),
    ]:
        step.fails("pack", message, np.int32(ids), X.values)
        assert_rows(step(np.int32(X.ids), X.values)[0], X.ids, densify(X))


def test_a_size_from_a_scalar_argument_is_checked(build, rng):
    run = build(f"""
    func.func @f(%ids: {INDICES}, %values: {DENSE}, %rows: index) -> {RSP} {{
      %x = graph.pack %ids, %values rows %rows : {INDICES}, {DENSE} -> {RSP}
      return %x : {RSP}
    }}""")
    with pytest.raises(Error, match=r"graph\.pack: rows must not be negative, got -2"):
        run(X.ids, X.values, -2)
    x = random_rows(rng, 40, 90, 3)
    assert_rows(run(x.ids, x.values, x.rows)[0], x.ids, densify(x))


def test_a_check_inside_a_branch_does_not_count_after_it(build, rng):
    body = f"""
    %picked = scf.if %taken -> {VECTOR} {{
      %o, %c, %v = graph.unpack_csr %a : {CSR}
      scf.yield %v : {VECTOR}
    }} else {{
      scf.yield %b : {VECTOR}
    }}
    %y = graph.dot %a, %b : {CSR}, {VECTOR} -> {VECTOR}"""
    step = Step(
        build, {"taken": "i1", "a": CSR, "b": VECTOR}, body, {"picked": VECTOR, "y": VECTOR}
    )
    (a, message), b = next(malformed_matrices()), small_integers(rng, 4)
    step.fails("unpack_csr", message, True, a, b)
    step.fails("dot", message, False, a, b)


def test_sparse_values_cross_to_the_host_and_between_devices(build, rng):
    run = build(f"""
    func.func @f(%a: {CSR} {{graph.host}}, %x: {RSP}, %from: index)
        -> ({CSR} {{graph.host}}, {DENSE}) {{
      %part = graph.csr_slice %a[%from :, %from :] {{graph.device = 1}} : {CSR} -> {CSR}
      %y = graph.dot %a, %x {{graph.device = 2}} : {CSR}, {RSP} -> {DENSE}
      return %part, %y : {CSR}, {DENSE}
    }}""")
    dense = small_integers(rng, (7, 5))
    part, y = run(scipy.sparse.csr_array(dense), X, 2)
    assert_matrix(part, scipy.sparse.csr_array(dense[2:, 2:]))
    assert_same(y, dense @ densify(X))


@pytest.mark.parametrize("place", ["", "{graph.host}"])
@pytest.mark.parametrize("kind", ["csr", "rsp", "state"])
def test_dim_gives_sizes_with_no_sync(build, kind, place):
    given, result = f"!graph.{kind}<?x?xf32>", "tensor<?x?xf32>"
    body = f"""%rows = graph.dim %x, 0 : {given}
    %columns = graph.dim %x, -1 : {given}
    %y = tensor.empty(%columns, %rows) : {result}"""
    run = build(program({"x": f"{given} {place}"}, body, y=result), *NO_SYNC)
    for rows, columns in (5, 3), (1, 70):
        x = np.eye(rows, columns, dtype=np.float32)
        forms = {
            "csr": scipy.sparse.csr_array(x),
            "rsp": RowSparse(rows=rows, ids=np.array([0]), values=x[:1]),
        }
        assert run(forms.get(kind, x))[0].shape == (columns, rows)
