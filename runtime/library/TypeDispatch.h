#pragma once

#include "runtime/library/NarrowFloat.h"
#include "runtime/library/Operands.h"

namespace sluice::runtime {

/// Calls `body` with a zero of the type that an `F` of a signature stands for.
template <typename Body>
auto withFloatType(ElementType type, const Body &body) {
  return type == ElementType::F32 ? body(float{}) : body(double{});
}

/// Likewise for an `H`.
template <typename Body>
auto withNarrowFloatType(ElementType type, const Body &body) {
  return type == ElementType::F16 ? body(Half{}) : body(BFloat16{});
}

/// Likewise for a `G`.
template <typename Body>
auto withAnyFloatType(ElementType type, const Body &body) {
  return byteWidth(type) == 2 ? withNarrowFloatType(type, body) : withFloatType(type, body);
}

/// Likewise for an `I`.
template <typename Body>
auto withIdType(ElementType type, const Body &body) {
  return type == ElementType::I32 ? body(int32_t{}) : body(int64_t{});
}

/// Likewise for an `N`.
template <typename Body>
auto withNumberType(ElementType type, const Body &body) {
  bool isFloat = type == ElementType::F32 || type == ElementType::F64;
  return isFloat ? withFloatType(type, body) : withIdType(type, body);
}

} // namespace sluice::runtime
