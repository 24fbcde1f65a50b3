"""Ops on which MLIR's own parsers or verifiers would crash get an error with their place."""

from pathlib import Path

import pytest

from support.commands import sluice

HEAD = """#trait = {iterator_types = [#linalg.iterator_type<parallel>]}
!int = i32  !i = tensor<2x2x2x!int>  !f = tensor<2x2x2xf32>  !n = tensor<2x2x2xindex>
!c = tensor<2x2x2xcomplex<f32>>  !b = tensor<2x2x2xi1>
func.func @f(%f: !f, %i: !i, %n: !n, %c: !c, %b: !b, %s: f32, %outs: !f) {
"""
NO_AXES = ", ".join(["affine_map<(m, n, k) -> ()>"] * 3)
TYPES = "does not take operands of the types"


def named(op, inputs, output):
    """Each letter is an argument and its type."""
    names, types = (", ".join(mark + letter for letter in inputs) for mark in "%!")
    return f"linalg.{op} ins({names} : {types}) outs(%{output} : !{output}) -> !{output}"


def elementwise(kind, inputs):
    return named(f"elementwise kind=#linalg.elementwise_kind<{kind}>", inputs, inputs[-1])


def compile_op(op, status):
    Path("p.mlir").write_text(f"{HEAD}{op}\nreturn }}")
    return sluice("compile", "p.mlir", "--emit", "graph", status=status).stderr


@pytest.mark.parametrize(
    ("op", "message"),
    [
        (elementwise("exp", "i"), f"{TYPES} (tensor<2x2x2xi32>) -> tensor<2x2x2xi32>"),
        (elementwise("add", "if"), TYPES),
        (elementwise("add", "nn"), TYPES),
        (elementwise("sub", "bb"), TYPES),
        (elementwise("max_unsigned", "ff"), TYPES),
        (named("batch_matmul", "nn", "n"), TYPES),
        (named("batch_reduce_matmul", "cf", "f"), TYPES),
        ("linalg.map { math.exp } ins(%s : f32) outs(%f : !f)", TYPES),
        ("linalg.reduce { arith.addf } dimensions = [0]", TYPES),
        ("linalg.generic #trait outs(%f : !f) {} -> !f", "needs strings in iterator_types"),
        (named("matmul indexing_maps = []", "ff", "f"), "an indexing map from 3 loops"),
        (named(f"matmul indexing_maps = [{NO_AXES}]", "ff", "f"), "loops to its axes"),
        ('"linalg.reduce"() <{dimensions = array<i64>}> ({}) : () -> ()', "needs an input"),
        ("linalg.transpose ins(%f : !f) outs(%f : !f) permutation = []", "at least one axis"),
        ("tensor.concat dim(-1) %f : (!f) -> !f", "a dim that is not negative, got -1"),
        (
            '"tensor.insert_slice"() <{operandSegmentSizes = array<i32: 0,0,0,0,0>}> : () -> !f',
            "needs a 1 in operandSegmentSizes",
        ),
        ("memref.alloc() : f32", "'memref.alloc' op is not supported"),
        ('"linalg.pack"() : () -> ()', "'linalg.pack' op is not supported"),
    ],
)
def test_a_malformed_op_is_refused(op, message):
    error = compile_op(op, status=1)
    assert error.startswith("p.mlir:5:1: error: ")
    assert message in error


def test_their_well_formed_neighbours_are_taken():
    ops = [
        *(elementwise(*op) for op in [("exp", "f"), ("add", "bb"), ("div", "cc")]),
        *(elementwise(*op) for op in [("max_unsigned", "ii"), ("select", "bff")]),
        *(named("batch_matmul", *op) for op in [("ib", "f"), ("cc", "c")]),
        named("add {linalg.memoized_indexing_maps = [1]}", "ff", "f"),
        "%linalg.map = linalg.map { math.exp } ins(%outs : !f) // (\n outs(%f : !f)",
    ]
    assert compile_op("\n".join(ops), status=0) == ""
