#pragma once

#include "runtime/device/Frame.h"
#include "runtime/library/Signature.h"

#include <array>

namespace sluice::runtime {

/// Appends a call's addresses and sizes as words, which may outlive the frame.
void appendCallWords(const format::CallT &call, const Frame &frame, std::vector<int64_t> &words);

/// A library call, ready to run.
class BoundCall {
public:
  BoundCall(const format::CallT &call, const int64_t *words);

  /// Points into this object.
  Operands operands() const;

private:
  const format::CallT *call;
  std::array<Array, maxOperands> reads;
  std::array<Array, maxOperands> writes;
  std::array<Extent, maxOperands> extents;
  void *scratch;
  uint64_t *errors;
};

} // namespace sluice::runtime
