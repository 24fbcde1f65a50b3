"""Elementwise ops. PyTorch has chosen the result's type, so operands are brought to that."""

from sluice._native.builder import Value
from sluice._torch.rules import Op, Operand, UnsupportedError, cast, rule, value, widened
from sluice._tracing.functions.arithmetic import round_
from sluice._tracing.operands import kind_of, value_of
from sluice._tracing.trace import graph
from sluice._tracing.tracer import wrap

# Each pairs PyTorch's names with the builder's.
_UNARY = {
    **{name: name for name in ("sqrt", "rsqrt", "exp", "exp2", "expm1", "erf", "reciprocal")},
    **{name: name for name in ("log", "log2", "log10", "log1p", "floor", "ceil", "trunc")},
    **{name: name for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "neg": "negative",
    "sigmoid": "expit",
    "round.default": "rint",
    "bitwise_not": "invert",
    "conj_physical": "conjugate",
    "_conj_physical": "conjugate",
}
_UNARY_OF_OWN_TYPE = {
    **{name: name for name in ("isnan", "isinf", "signbit", "logical_not")},
    "abs": "absolute",
}
_BINARY = {
    **{name: name for name in ("maximum", "minimum", "fmax", "fmin")},
    **{name: name for name in ("hypot", "copysign", "floor_divide", "logaddexp")},
    **{name: name for name in ("bitwise_and", "bitwise_or", "bitwise_xor")},
    "mul": "multiply",
    "pow": "power",
    "atan2": "arctan2",
    "bitwise_left_shift": "left_shift",
    "bitwise_right_shift": "right_shift",
    "__lshift__": "left_shift",
    "__rshift__": "right_shift",
}
_COMPARISONS = {
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
}


def _promoted(dtype: str, *operands: Operand) -> list[Value]:
    """A number is not rounded to 16 bits, and stays a literal where the builder can use that."""
    values = [*map(value, operands)]
    if any(not x.shape and x.dtype != dtype for x in values):
        dtype = widened(dtype)
    keeps_literals = dtype.startswith("float") and not all(x.is_weak for x in values)
    return [x if keeps_literals and x.literal is not None else cast(x, dtype) for x in values]


def scaled(x: Operand, factor: Operand, dtype: str) -> Operand:
    if not isinstance(factor, Value) and factor == 1:
        return x
    return graph().binary("multiply", cast(x, widened(dtype)), cast(factor, widened(dtype)))


def _add_unary(name: str, own: str, is_promoted: bool) -> None:
    @rule(name, f"prims::{name}")
    def unary(op: Op, x: Value) -> Value:
        return graph().unary(own, cast(x, op.dtype) if is_promoted else x)


def _add_binary(name: str, own: str) -> None:
    @rule(name, f"prims::{name}")
    def binary(op: Op, x: Operand, y: Operand) -> Value:
        return graph().binary(own, *_promoted(op.dtype, x, y))


def _add_remainder(name: str) -> None:
    @rule(name, f"prims::{name}")
    def remainder(op: Op, x: Operand, y: Operand) -> Value:
        # Here PyTorch does round a number to 16 bits.
        return graph().binary(name, cast(x, op.dtype), cast(y, op.dtype))


def _add_comparison(name: str, own: str) -> None:
    @rule(name, f"prims::{name}")
    def compare(op: Op, x: Operand, y: Operand) -> Value:
        dtype = op.common_dtype()
        return graph().binary(own, cast(x, dtype), cast(y, dtype))


def _add_of_own_types(name: str) -> None:
    @rule(name)
    def binary(op: Op, x: Value, y: Value) -> Value:
        return graph().binary(name, x, y)


for _name, _own in (_UNARY | _UNARY_OF_OWN_TYPE).items():
    _add_unary(_name, _own, _name in _UNARY)
for _name, _own in _BINARY.items():
    _add_binary(_name, _own)
for _name in ("remainder", "fmod"):
    _add_remainder(_name)
for _name, _own in _COMPARISONS.items():
    _add_comparison(_name, _own)
for _name in ("logical_and", "logical_or", "logical_xor", "complex"):
    _add_of_own_types(_name)


@rule("add", "prims::add")
def add(op: Op, x: Operand, y: Operand, alpha: Operand = 1) -> Value:
    y = scaled(y, op.options.get("alpha", alpha), op.dtype)
    return graph().binary("add", *_promoted(_sum_type(op, y), x, y))


@rule("sub", "prims::sub")
def subtract(op: Op, x: Operand, y: Operand, alpha: Operand = 1) -> Value:
    y = scaled(y, op.options.get("alpha", alpha), op.dtype)
    return graph().binary("subtract", *_promoted(_sum_type(op, y), x, y))


def _sum_type(op: Op, term: Operand) -> str:
    """A scaled term is not rounded before it is added."""
    return widened(op.dtype) if value(term).dtype == widened(op.dtype) else op.dtype


@rule("div", "prims::div")
def divide(op: Op, x: Operand, y: Operand) -> Value:
    dividend, divisor = _promoted(op.dtype, x, y)
    mode = op.options.get("rounding_mode")
    if mode == "floor":
        return graph().binary("floor_divide", dividend, divisor)
    if "int" in op.dtype:
        rest = graph().binary("fmod", dividend, divisor)
        return graph().binary("floor_divide", graph().binary("subtract", dividend, rest), divisor)
    quotient = graph().binary("divide", dividend, divisor)
    return graph().unary("trunc", quotient) if mode else quotient


@rule("sign", "prims::sign")
def sign(op: Op, x: Value) -> Value:
    if x.dtype == "bool":
        return x
    signs = graph().unary("sign", x)
    if kind_of(x) != "float":
        return signs
    return graph().where(graph().unary("isnan", x), Value(0), signs)


@rule("angle")
def angle(op: Op, x: Value) -> Value:
    if kind_of(x) != "complex":
        raise UnsupportedError("of real numbers")
    return graph().unary("angle", x)


@rule("round.decimals")
def round_decimals(op: Op, x: Value) -> Value:
    return value_of(round_(wrap(cast(x, widened(x.dtype))), op.options["decimals"]))


@rule("relu")
def relu(op: Op, x: Value) -> Value:
    return graph().binary("maximum", x, Value(0))


@rule("where.self", "prims::where")
def where(op: Op, condition: Value, x: Operand, y: Operand) -> Value:
    return graph().where(condition, cast(x, op.dtype), cast(y, op.dtype))


@rule("clamp", "clamp_min")
def clamp(op: Op, x: Value, low: Operand | None, high: Operand | None = None) -> Value:
    bounds = [None if bound is None else cast(bound, op.dtype) for bound in (low, high)]
    return graph().clip(cast(x, op.dtype), *bounds)


@rule("clamp_max")
def clamp_max(op: Op, x: Value, high: Operand) -> Value:
    return clamp(op, x, None, high)


@rule(
    "_to_copy",
    "clone",
    "lift_fresh_copy",
    "prims::clone",
    "prims::convert_element_type",
    "prims::device_put",
)
def copy(op: Op, x: Value, *_: object) -> Value:
    """A value has no layout, and the compiler moves it to where it is needed."""
    return x
