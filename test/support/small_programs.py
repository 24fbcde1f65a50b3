"""Programs for the tests of the Python package, where the call is the subject."""

from support.spelling import state, tensor
from support.stall import LATE, VECTOR

FLOATS = "tensor<?xf32>"


def identity(type):
    return f"func.func @f(%x: {type}) -> {type} {{ return %x : {type} }}"


def swap(element, rank):
    """Writes `x` into the state, and returns what was there."""
    dense, stored = tensor(rank, element), state(rank, element)
    return f"""func.func @f(%s: {stored}, %x: {dense}) -> {dense} {{
      %old = graph.read %s : {stored}
      graph.write %s, %x : {stored}
      return %old : {dense}
    }}"""


DOUBLE = f"""func.func @f(%x: {FLOATS}) -> {FLOATS} {{
  %y = arith.addf %x, %x : {FLOATS}
  return %y : {FLOATS}
}}"""

# s = s * factor + addend
ADVANCE = """func.func @f(%s: !graph.state<1xi64>, %factor: i64, %addend: i64) {
  %old = graph.read %s : !graph.state<1xi64>
  %factors = tensor.splat %factor : tensor<1xi64>
  %addends = tensor.splat %addend : tensor<1xi64>
  %scaled = arith.muli %old, %factors : tensor<1xi64>
  %new = arith.addi %scaled, %addends : tensor<1xi64>
  graph.write %s, %new : !graph.state<1xi64>
  return
}"""

# s = table[ids], which fails for a bad id and has no result to say so.
LOOK_UP = f"""func.func @f(%s: !graph.state<?xf32>, %table: {FLOATS}, %ids: tensor<?xi64>) {{
  %rows = graph.take %table[%ids] : {FLOATS}, tensor<?xi64> -> {FLOATS}
  graph.write %s, %rows : !graph.state<?xf32>
  return
}}"""

# nonzero(x) and x[x != 0]
SELECT = f"""func.func @f(%x: {FLOATS}) -> (tensor<?xi64>, {FLOATS}) {{
  %pairs = graph.nonzero %x : {FLOATS} -> tensor<?x1xi64>
  %where = tensor.collapse_shape %pairs [[0, 1]] : tensor<?x1xi64> into tensor<?xi64>
  %kept = graph.take %x[%where] : {FLOATS}, tensor<?xi64> -> {FLOATS}
  return %where, %kept : tensor<?xi64>, {FLOATS}
}}"""

LATE_SUM = f"""func.func @main(%x: {VECTOR}, %spins: index) -> tensor<i64> {{
  %early = call @late(%x, %spins) : ({VECTOR}, index) -> {VECTOR}
  %zero = arith.constant dense<0> : tensor<i64>
  %sum = linalg.reduce {{ arith.addi }} ins(%early : {VECTOR}) outs(%zero : tensor<i64>)
                       dimensions = [0]
  return %sum : tensor<i64>
}}{LATE}"""

FFT = """!signal = tensor<?xcomplex<f32>>
func.func @f(%x: !signal) -> !signal {
  %y = graph.fft %x : !signal -> !signal
  return %y : !signal
}"""
