#pragma once

#include "runtime/library/Operands.h"
#include "runtime/library/Registry.h"

#include <algorithm>

namespace sluice::runtime {

/// Holds any product of two sizes and a small constant.
using Bytes = __int128;

/// No library kernel has more reads, more writes or more extents than this.
inline constexpr size_t maxOperands = 32;

/// What a library kernel takes, on every back end. The loader holds each call to it. Each has a
/// file in signatures/, which also states its contract.
///
/// Operands are spelled one letter each; see `allows`. A letter stands for one type throughout the
/// call. Any extent may be zero or live on the device, but for the `hostExtents`. Whatever the
/// data, a kernel stays in bounds and writes its counts.
///
/// Stored programs call kernels by name, so a kernel may come to allow more types, or to need other
/// scratch, and that is all. Even a new value of an option takes a new name, since a runtime that
/// does not know the value would not refuse it.
struct Signature {
  std::string_view name;
  std::string_view reads;
  std::string_view writes;
  unsigned extents;
  /// How many checks it can fail.
  unsigned checks = 0;
  /// Covers the scratch arrays of every back end, and never falls as a capacity rises. Null when
  /// there is no scratch.
  Bytes (*scratchBound)(const ScratchQuery &) = nullptr;
  /// Bit i is set if the host must know extent i, as it must for one that stands for an option.
  uint32_t hostExtents = 0;
};

constexpr bool allows(char letter, ElementType type) {
  using enum ElementType;
  switch (letter) {
  case 'b':
    return type == Bool;
  case 'l':
    return type == I64;
  case 'f':
    return type == F32;
  case 'd':
    return type == F64;
  case 'I':
    return type == I32 || type == I64;
  case 'F':
    return type == F32 || type == F64;
  case 'H':
    return type == F16 || type == BF16;
  case 'G':
    return allows('F', type) || allows('H', type);
  case 'N':
    return allows('F', type) || allows('I', type);
  case 'C':
    return type == C64 || type == C128;
  default:
    return letter == 'T';
  }
}

/// No back end, on any supported GPU, needs more scratch than this for the query, which fits the
/// kernel's signature. It stops at INT64_MAX.
inline int64_t scratchBound(std::string_view kernel, const ScratchQuery &query) {
  // Job descriptions and the like, and what the arrays lose to alignment.
  constexpr Bytes bookkeeping = 2048;
  const Signature *signature = Registered<Signature>::find(kernel);
  if (!signature)
    return INT64_MAX;
  if (!signature->scratchBound)
    return 0;
  return static_cast<int64_t>(
      std::min<Bytes>(signature->scratchBound(query) + bookkeeping, INT64_MAX));
}

} // namespace sluice::runtime
