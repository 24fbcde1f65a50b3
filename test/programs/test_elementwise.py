import ml_dtypes
import numpy as np
import pytest
import scipy.special

from support.checks import assert_close, assert_same
from support.elements import ELEMENTS, NARROW, assert_identical, every_value

UNARY = {
    "math.absf": np.abs,
    "math.acos": np.arccos,
    "math.acosh": np.arccosh,
    "math.asin": np.arcsin,
    "math.asinh": np.arcsinh,
    "math.atan": np.arctan,
    "math.atanh": np.arctanh,
    "math.cbrt": np.cbrt,
    "math.ceil": np.ceil,
    "math.cos": np.cos,
    "math.cosh": np.cosh,
    "math.erf": scipy.special.erf,
    "math.erfc": scipy.special.erfc,
    "math.exp": np.exp,
    "math.exp2": np.exp2,
    "math.expm1": np.expm1,
    "math.floor": np.floor,
    "math.log": np.log,
    "math.log10": np.log10,
    "math.log1p": np.log1p,
    "math.log2": np.log2,
    "math.round": lambda x: np.trunc(x + np.copysign(0.5, x)),
    "math.roundeven": np.rint,
    "math.rsqrt": lambda x: 1 / np.sqrt(x),
    "math.sin": np.sin,
    "math.sinh": np.sinh,
    "math.sqrt": np.sqrt,
    "math.tan": np.tan,
    "math.tanh": np.tanh,
    "math.trunc": np.trunc,
    "arith.negf": np.negative,
}
BINARY = {
    "arith.addf": np.add,
    "arith.divf": np.divide,
    "arith.maximumf": np.maximum,
    "arith.maxnumf": np.fmax,
    "arith.minimumf": np.minimum,
    "arith.minnumf": np.fmin,
    "arith.mulf": np.multiply,
    "arith.remf": np.fmod,
    "arith.subf": np.subtract,
    "math.atan2": np.arctan2,
    "math.copysign": np.copysign,
    "math.powf": np.power,
}
TESTS = {
    "math.isfinite": np.isfinite,
    "math.isinf": np.isinf,
    "math.isnan": np.isnan,
    "math.isnormal": lambda x: np.isfinite(x) & (np.abs(x) >= ml_dtypes.finfo(x.dtype).tiny),
}


def unsigned(function):
    def apply(x, y):
        as_unsigned = x.dtype.str.replace("i", "u")
        return function(x.view(as_unsigned), y.view(as_unsigned)).view(x.dtype)

    return apply


INTEGER = {
    "arith.addi": np.add,
    "arith.andi": np.bitwise_and,
    "arith.ceildivsi": lambda x, y: x // y + (x % y != 0).astype(x.dtype),
    "arith.divsi": lambda x, y: (x - np.fmod(x, y)) // y,
    "arith.divui": unsigned(np.floor_divide),
    "arith.floordivsi": np.floor_divide,
    "arith.maxsi": np.maximum,
    "arith.minui": unsigned(np.minimum),
    "arith.muli": np.multiply,
    "arith.remsi": np.fmod,
    "arith.remui": unsigned(np.remainder),
    "arith.shli": np.left_shift,
    "arith.shrsi": np.right_shift,
    "arith.shrui": unsigned(np.right_shift),
    "arith.subi": np.subtract,
    "arith.xori": np.bitwise_xor,
}


def one_result_each(ops, operands, element, result=None):
    tensor, results = (
        f"tensor<?x{element}>",
        ", ".join([f"tensor<?x{result or element}>"] * len(ops)),
    )
    body = "\n".join(f"%{i} = {op} {operands} : {tensor}" for i, op in enumerate(ops))
    names = ", ".join(f"%{i}" for i in range(len(ops)))
    return f"""func.func @f(%x: {tensor}, %y: {tensor}) -> ({results}) {{
      {body}
      return {names} : {results}
    }}"""


def all_pairs(values, dtype):
    x, y = np.meshgrid(np.array(values, dtype), np.array(values, dtype))
    return x.ravel(), y.ravel()


FLOATS = [0.0, -0.0, 1e-10, 0.3, -0.5, 1.0, -1.0, 1.5, 2.5, -7.25, 30.0, np.inf, -np.inf, np.nan]


@pytest.mark.parametrize("element", ["f32", "f64"])
@pytest.mark.parametrize(("ops", "operands"), [(UNARY, "%x"), (BINARY, "%x, %y")], ids=["1", "2"])
def test_float_math(build, element, ops, operands):
    arguments = all_pairs(FLOATS, ELEMENTS[element])
    results = build(one_result_each(ops, operands, element))(*arguments)
    wide = [argument.astype(np.float64) for argument in arguments[: operands.count("%")]]
    for (op, reference), result in zip(ops.items(), results, strict=True):
        with np.errstate(all="ignore"):
            expected = reference(*wide).astype(ELEMENTS[element])
        limits = np.finfo(expected.dtype)
        np.testing.assert_allclose(result, expected, 8 * limits.eps, limits.tiny, err_msg=op)


@pytest.mark.parametrize("element", ["f32", "f64"])
def test_float_classes(build, element):
    x = np.array([*FLOATS, np.finfo(ELEMENTS[element]).smallest_subnormal], ELEMENTS[element])
    results = build(one_result_each(TESTS, "%x", element, "i1"))(x, x)
    for reference, result in zip(TESTS.values(), results, strict=True):
        assert_same(result, reference(x))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("element", NARROW)
@pytest.mark.parametrize(("ops", "operands"), [(UNARY, "%x"), (BINARY, "%x, %y")], ids=["1", "2"])
def test_narrow_math_on_every_value(build, rng, element, ops, operands):
    values = every_value(element)
    arguments = np.hstack([all_pairs(FLOATS, values.dtype), [values, rng.permutation(values)]])
    results = build(one_result_each(ops, operands, element))(*arguments)
    # Multiplying quiets the signaling NaNs, for which fmax is not defined.
    wide = arguments[: operands.count("%")].astype(np.float64) * 1
    limits = ml_dtypes.finfo(values.dtype)
    for (op, reference), result in zip(ops.items(), results, strict=True):
        expected = reference(*wide).astype(values.dtype)
        if op in ("arith.addf", "arith.subf", "arith.mulf", "arith.divf", "math.sqrt"):
            assert_identical(result, expected, op)
        tolerances = float(limits.eps), float(limits.smallest_subnormal)
        np.testing.assert_allclose(
            result.astype(float), expected.astype(float), *tolerances, err_msg=op
        )


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("element", NARROW)
def test_narrow_classes_of_every_value(build, element):
    x = every_value(element)
    results = build(one_result_each(TESTS, "%x", element, "i1"))(x, x)
    for reference, result in zip(TESTS.values(), results, strict=True):
        assert_same(result, reference(x))


@pytest.mark.parametrize("element", NARROW)
def test_fused_narrow_ops_round_one_by_one(build, rng, element):
    run = build(f"""
    !f = tensor<?x{element}>
    func.func @f(%x: !f, %y: !f, %n: tensor<?xi32>) -> (!f, !f, !f, !f) {{
      %product = arith.mulf %x, %y : !f
      %c0 = arith.constant 0 : index
      %size = tensor.dim %x, %c0 : !f
      %number = arith.constant 0.333 : {element}
      %third = tensor.splat %number[%size] : !f
      %sum = arith.addf %product, %third : !f
      %above = arith.cmpf ogt, %sum, %y : !f
      %0 = arith.select %above, %sum, %x : tensor<?xi1>, !f
      %1 = math.fma %x, %y, %x : !f
      %2 = math.fpowi %x, %n : !f, tensor<?xi32>
      %3 = math.clampf %x to [%third, %third] : !f
      return %0, %1, %2, %3 : !f, !f, !f, !f
    }}""")
    dtype = ELEMENTS[element]
    x, y = rng.standard_normal((2, 1003)).astype(dtype)
    total, wide = x * y + dtype(0.333), x.astype(np.float32)
    expected = np.where(total > y, total, x), wide * y + wide, wide * wide, np.full(1003, 0.333)
    for result, reference in zip(run(x, y, np.full(1003, 2, np.int32)), expected, strict=True):
        assert_identical(result, reference.astype(dtype))


@pytest.mark.parametrize("element", ["i8", "i32", "i64"])
def test_integer_math_wraps_and_divides_by_zero_as_numpy_does(build, element):
    limits = np.iinfo(ELEMENTS[element])
    x, y = all_pairs([0, 1, -1, 2, -3, 7, 100, limits.min, limits.max], ELEMENTS[element])
    results = build(one_result_each(INTEGER, "%x, %y", element))(x, y)
    for (op, reference), result in zip(INTEGER.items(), results, strict=True):
        with np.errstate(all="ignore"):
            np.testing.assert_array_equal(result, reference(x, y), op, strict=True)


def test_ops_with_other_signatures(build, rng):
    run = build("""
    !f = tensor<?xf32>
    !i = tensor<?xi32>
    func.func @f(%x: !f, %y: !f, %z: !f, %n: !i) -> (!f, !f, !f, !f, !f, !i, !i) {
      %0 = math.fma %x, %y, %z : !f
      %1 = math.clampf %x to [%y, %z] : !f
      %2, %3 = math.sincos %x : !f
      %4 = math.fpowi %x, %n : !f, !i
      %5 = math.ipowi %n, %n : !i
      %6 = math.ctpop %n : !i
      return %0, %1, %2, %3, %4, %5, %6 : !f, !f, !f, !f, !f, !i, !i
    }""")
    x, y = rng.standard_normal((2, 50), np.float32)
    n = rng.integers(0, 8, 50, np.int32)
    ones = [bin(number).count("1") for number in n]
    expected = x * y + (y + 1), np.clip(x, y, y + 1), np.sin(x), np.cos(x), x**n, n**n, ones
    for result, reference in zip(run(x, y, y + 1, n), expected, strict=True):
        assert_close(result, reference)


def test_an_exponent_may_be_an_index(build):
    run = build("""
    func.func @f(%x: tensor<?xf32>, %n: tensor<?xindex>) -> tensor<?xf32> {
      %0 = math.fpowi %x, %n : tensor<?xf32>, tensor<?xindex>
      return %0 : tensor<?xf32>
    }""")
    x, n = np.float32([2, -3, 4, 2]), np.array([10, 3, -1, 0])
    assert_same(run(x, n)[0], np.float32(x**n))


@pytest.mark.parametrize("shape", [(0, 3), (1, 1), (3, 5), (257, 4), (700, 301)])
def test_casts_comparisons_and_bools(build, rng, shape):
    run = build("""
    func.func @f(%x: tensor<?x?xf64>, %flags: tensor<?x?xi1>, %n: tensor<?x?xi8>)
        -> (tensor<?x?xi1>, tensor<?x?xf32>, tensor<?x?xindex>) {
      %wide = arith.sitofp %n : tensor<?x?xi8> to tensor<?x?xf64>
      %above = arith.cmpf ogt, %x, %wide : tensor<?x?xf64>
      %both = arith.andi %above, %flags : tensor<?x?xi1>
      %chosen = arith.select %both, %x, %wide : tensor<?x?xi1>, tensor<?x?xf64>
      %narrow = arith.truncf %chosen : tensor<?x?xf64> to tensor<?x?xf32>
      %index = arith.index_cast %n : tensor<?x?xi8> to tensor<?x?xindex>
      return %both, %narrow, %index : tensor<?x?xi1>, tensor<?x?xf32>, tensor<?x?xindex>
    }""")
    x, n = rng.standard_normal(shape), rng.integers(-2, 2, shape, np.int8)
    flag_bytes = rng.choice(np.array([0, 1, 2], np.uint8), shape)
    both, narrow, index = run(x, flag_bytes.view(bool), n)
    assert_same(both, (x > n) & (flag_bytes != 0))
    assert_same(narrow, np.where(both, x, n).astype(np.float32))
    assert_same(index, n.astype(np.int64))


@pytest.mark.parametrize("element", ["i32", "i64"])
def test_truncating_to_bools_and_bytes(build, rng, element):
    run = build(f"""func.func @f(%x: tensor<?x{element}>) -> (tensor<?xi1>, tensor<?xi8>) {{
      %0 = arith.trunci %x : tensor<?x{element}> to tensor<?xi1>
      %1 = arith.trunci %x : tensor<?x{element}> to tensor<?xi8>
      return %0, %1 : tensor<?xi1>, tensor<?xi8>
    }}""")
    x = rng.integers(-1000, 1000, 203, ELEMENTS[element])
    odd, low = run(x)
    assert_same(odd.view(np.uint8), (x % 2).astype(np.uint8))
    assert_same(low, x.astype(np.int8))


def test_floats_saturate_as_integers(build):
    run = build("""func.func @f(%x: tensor<?xf32>) -> (tensor<?xi32>, tensor<?xi8>) {
      %0 = arith.fptosi %x : tensor<?xf32> to tensor<?xi32>
      %1 = arith.fptoui %x : tensor<?xf32> to tensor<?xi8>
      return %0, %1 : tensor<?xi32>, tensor<?xi8>
    }""")
    signed, unsigned = run(np.array([-2.9, 200.5, 1e20, -np.inf, np.nan], np.float32))
    assert_same(signed, np.array([-2, 200, 2**31 - 1, -(2**31), 0], np.int32))
    assert_same(unsigned.view(np.uint8), np.array([0, 200, 255, 0, 0], np.uint8))


def test_a_sum_of_more_tensors_than_a_kernel_can_take(build):
    count, vector = 600, "tensor<?xi64>"
    parameters = ", ".join(f"%x{i}: {vector}" for i in range(count))
    sums = [f"%s{i} = arith.addi %s{i - 1}, %x{i} : {vector}" for i in range(1, count)]
    body = "\n".join(sums).replace("%s0,", "%x0,")
    run = build(f"func.func @f({parameters}) -> {vector} {{ {body} return %s599 : {vector} }}")
    terms = np.arange(3 * count).reshape(count, 3)
    assert_same(run(*terms)[0], terms.sum(0))


def test_scalars_constants_and_calls(build):
    run = build("""
    func.func private @twice(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
      %0 = arith.addf %x, %x : tensor<2x2xf32>
      return %0 : tensor<2x2xf32>
    }
    func.func @f(%a: f32, %i: index) -> (tensor<2x2xf32>, f32, tensor<3xi1>) {
      %table = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
      %b = tensor.extract %table[%i, %i] : tensor<2x2xf32>
      %sum = arith.addf %a, %b : f32
      %0 = tensor.from_elements %a, %b, %sum, %a : tensor<2x2xf32>
      %1 = func.call @twice(%0) : (tensor<2x2xf32>) -> tensor<2x2xf32>
      %2 = arith.subf %1, %table : tensor<2x2xf32>
      %flags = arith.constant dense<[true, false, true]> : tensor<3xi1>
      return %2, %sum, %flags : tensor<2x2xf32>, f32, tensor<3xi1>
    }""")
    matrix, total, flags = run(0.5, 1)
    assert_same(matrix, np.array([[0, 6], [6, -3]], np.float32))
    assert_same(total, np.float32(4.5))
    assert_same(flags, [True, False, True])


def test_a_body_may_branch_and_loop(build):
    run = build("""
    func.func @f(%x: tensor<?xi64>) -> tensor<?xi64> {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %n = tensor.dim %x, %c0 : tensor<?xi64>
      %sums = tensor.generate %n {
      ^bb0(%i: index):
        %zero = arith.constant 0 : i64
        %sum = scf.for %j = %c0 to %i step %c1 iter_args(%total = %zero) -> i64 {
          %e = tensor.extract %x[%j] : tensor<?xi64>
          %positive = arith.cmpi sgt, %e, %zero : i64
          %next = scf.if %positive -> i64 {
            %added = arith.addi %total, %e : i64
            scf.yield %added : i64
          } else {
            scf.yield %total : i64
          }
          scf.yield %next : i64
        }
        tensor.yield %sum : i64
      } : tensor<?xi64>
      return %sums : tensor<?xi64>
    }""")
    assert_same(run(np.array([3, -1, 4, 5, 9]))[0], [0, 3, 3, 7, 12])
