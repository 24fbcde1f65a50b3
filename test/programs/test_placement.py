"""Work that is all in one place stays there, and so needs no sync and no wait."""

import json

import numpy as np
import pytest

from sluice import Error
from support.checks import assert_same
from support.commands import sluice

VECTOR, STATE = "tensor<?xi64>", "!graph.state<?xi64>"
SECOND, HOST = "{graph.device = 1}", "{graph.host}"


@pytest.fixture
def build_unbroken(build, tmp_path):
    def check_and_build(source):
        (path := tmp_path / "source.mlir").write_text(source)
        report = json.loads(sluice("explain", path, "--json", "--streams", "1").stdout)
        assert (report["host_syncs"], report["waits"]) == ([], 0)
        return build(source)

    return check_and_build


def test_a_branch_follows_the_tensors_in_it(build_unbroken):
    run = build_unbroken(f"""
    func.func @f(%c: i1 {SECOND}, %a: {VECTOR} {SECOND}) -> ({VECTOR} {SECOND}) {{
      %r = scf.if %c -> {VECTOR} {{
        %b = arith.addi %a, %a : {VECTOR}
        scf.yield %b : {VECTOR}
      }} else {{
        %sevens = arith.constant dense<7> : tensor<2xi64>
        %b = tensor.cast %sevens : tensor<2xi64> to {VECTOR}
        scf.yield %b : {VECTOR}
      }}
      return %r : {VECTOR}
    }}""")
    assert_same(run(True, np.arange(3))[0], [0, 2, 4])
    assert_same(run(False, np.arange(3))[0], [7, 7])


def test_a_loop_follows_its_state(build_unbroken):
    run = build_unbroken(f"""
    func.func @f(%s: {STATE} {SECOND}, %n: index {SECOND}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      scf.for %i = %c0 to %n step %c1 {{
        %old = graph.read %s : {STATE}
        %new = arith.addi %old, %old : {VECTOR}
        graph.write %s, %new : {STATE}
      }}
      return
    }}""")
    run(state := np.arange(3), 4)
    assert_same(state, [0, 16, 32])


def test_a_loop_of_scalars_follows_them(build_unbroken):
    run = build_unbroken(f"""
    func.func @f(%x: i64 {SECOND}) -> (i64 {SECOND}) {{
      %limit = arith.constant 100 : i64
      %r = scf.while (%y = %x) : (i64) -> i64 {{
        %more = arith.cmpi slt, %y, %limit : i64
        scf.condition(%more) %y : i64
      }} do {{
      ^bb0(%y: i64):
        %twice = arith.addi %y, %y : i64
        scf.yield %twice : i64
      }}
      return %r : i64
    }}""")
    assert_same(run(3)[0], 192)


@pytest.mark.parametrize("place", ["", HOST])
def test_a_scalar_on_the_host_serves_either_side(build_unbroken, place):
    run = build_unbroken(f"""
    func.func @f(%x: i64 {HOST}) -> (tensor<2xi64> {place}) {{
      %r = tensor.splat %x {place} : tensor<2xi64>
      return %r : tensor<2xi64>
    }}""")
    assert_same(run(5)[0], [5, 5])


@pytest.mark.parametrize("place", [SECOND, HOST])
def test_a_size_is_computed_where_its_counts_are(build_unbroken, place):
    run = build_unbroken(f"""
    func.func @f(%a: {VECTOR} {place}) -> ({VECTOR} {place}) {{
      %u = graph.unique %a {place} : {VECTOR} -> {VECTOR}
      %both = tensor.concat dim(0) %u, %a {place} : ({VECTOR}, {VECTOR}) -> {VECTOR}
      %r = graph.unique %both {place} : {VECTOR} -> {VECTOR}
      return %r : {VECTOR}
    }}""")
    assert_same(run(np.array([4, 1, 4]))[0], [1, 4])


def test_a_failed_cast_does_not_shorten_the_copy_that_others_read(build):
    run = build(f"""
    func.func @f(%x: {VECTOR}, %mask: tensor<?xi1>) -> (tensor<2xi64>, {VECTOR}) {{
      %kept = graph.boolean_mask %x[%mask] : {VECTOR}, tensor<?xi1> -> {VECTOR}
      %two = tensor.cast %kept : {VECTOR} to tensor<2xi64>
      %0 = arith.addi %two, %two {SECOND} : tensor<2xi64>
      %1 = arith.muli %kept, %kept {SECOND} : {VECTOR}
      return %0, %1 : tensor<2xi64>, {VECTOR}
    }}""")
    x = np.arange(1 << 20)
    with pytest.raises(Error, match="sizes must be equal"):
        run(x, x >= 0)
    assert_same(run(x, x // 2 == 1)[1], [4, 9])
