#include "compiler/builder/Loops.h"
#include "compiler/builder/Op.h"
#include "compiler/builder/Operands.h"
#include "compiler/builder/Sizes.h"
#include "compiler/builder/Term.h"

#include <cmath>

namespace sluice::builder {
namespace {

/// Calls nothing in its loop, since the builder is not optimized and weights can be large.
std::string hexOf(std::span<const std::byte> bytes) {
  std::string hex(2 * bytes.size(), '0');
  char *next = hex.data();
  for (const std::byte *byte = bytes.data(), *end = byte + bytes.size(); byte != end; ++byte) {
    *next++ = "0123456789ABCDEF"[static_cast<unsigned>(*byte) >> 4];
    *next++ = "0123456789ABCDEF"[static_cast<unsigned>(*byte) & 15];
  }
  return hex;
}

Value countIntegers(Writer &w, const Value &start, const Value &stop, const Value &step) {
  Sizes sizes(w);
  if (std::optional<int64_t> known = integerOf(step)) {
    Value span = *known > 0 ? sizes.subtract(stop, start) : sizes.subtract(start, stop);
    span = sizes.max(span, 0);
    return sizes.ceilDivide(span, *known > 0 ? step : sizes.subtract(0, step));
  }
  return sizes.max(sizes.subtract(0, sizes.floorDivide(sizes.subtract(start, stop), step)), 0);
}

Value countFloats(Writer &w, const Value &start, const Value &stop, const Value &step) {
  if (start.literal() && stop.literal() && step.literal()) {
    double count = std::ceil((*numberOf(stop) - *numberOf(start)) / *numberOf(step));
    if (!(count < 0x1p60))
      fail("cannot compute the length");
    return static_cast<int64_t>(std::max(count, 0.0));
  }
  Type wide{DType::Float64};
  Term first(w, start, wide), end(w, stop, wide), stride(w, step, wide);
  Value count = ((end - first) / stride).function("ceil").value();
  return Sizes(w).max(convert(w, count, weakType(Category::Integer)), 0);
}

} // namespace

Value Graph::constant(DType dtype, const std::vector<int64_t> &shape,
                      std::span<const std::byte> bytes, const Location &at) {
  Writer &w = *writer;
  return w.op("constant", at, [&] {
    Values sizes = sizesOf(w, {shape.begin(), shape.end()});
    Value length = Sizes(w).multiply(Sizes(w).product(sizes), bytesOf(dtype));
    if (integerOf(length) != std::ssize(bytes))
      fail("{} bytes do not make an array of {}", bytes.size(), Type{dtype, shape});
    if (bytes.empty())
      return splat(w, false, dtype, sizes);
    // MLIR packs the bits of `i1` in its own way.
    Type type{dtype == DType::Bool ? DType::Int8 : dtype, shape};
    Value array =
        Op(w, "arith.constant")
            .attribute("value", text("dense<\"0x{}\"> : {}", hexOf(bytes), mlirType(type, true)))
            .result(type);
    return cast(array, dtype);
  });
}

Value Graph::full(const Values &shape, const Value &fill, DType dtype, const Location &at) {
  Writer &w = *writer;
  return w.op("full", at, [&] {
    Value element = cast(dense(w, fill, "the fill value"), dtype);
    return builder::broadcastTo(w, element, sizesOf(w, shape));
  });
}

Value Graph::arange(const Value &start, const Value &stop, const Value &step,
                    std::optional<DType> dtype, const Location &at) {
  Writer &w = *writer;
  return w.op("arange", at, [&] {
    Values bounds{start, stop, step};
    bool isWhole = categoryOf(resultType(bounds)) < Category::Float;
    for (Value &bound : bounds)
      bound = isWhole ? indexOf(w, bound, "a bound") : dense(w, bound, "a bound", reals, {0, 0});
    if (numberOf(step) == 0)
      fail("the step must not be 0");
    Value count = (isWhole ? countIntegers : countFloats)(w, bounds[0], bounds[1], bounds[2]);
    Type working = weakType(isWhole ? Category::Integer : Category::Float);
    DType given = dtype.value_or(working.dtype);
    Block body = elementBlock(w, 1, [&](const Values &point) {
      Term first(w, bounds[0], working), stride(w, bounds[2], working);
      return (first + Term(w, point[0], working) * stride).to(given).value();
    });
    return Op(w, "tensor.generate")
        .values(ifDynamic(count))
        .region(body)
        .result({given, {staticSize(count)}});
  });
}

} // namespace sluice::builder
