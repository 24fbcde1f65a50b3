#pragma once

#include "runtime/library/Operands.h"
#include "runtime/library/Pack.h"

namespace sluice::runtime {

/// The operands and the arithmetic of `sgd`, for every back end.
template <typename F>
struct Descent {
  const F *gradient;
  const int64_t *ids;
  const Widened<F> *rate;
  F *weights;
  Extent rows;
  Extent width;

  explicit Descent(const Operands &operands)
      : gradient(operands.reads[0].as<F>()), ids(operands.reads[1].as<int64_t>()),
        rate(operands.reads[2].as<Widened<F>>()), weights(operands.writes[0].as<F>()),
        rows(operands.extents[0]), width(operands.extents[1]) {}

  /// Updates a pack of the weights that one row of the gradient stands for.
  template <int length>
  SLUICE_EVERYWHERE void update(Widened<F> liveRate, int64_t liveWidth, int64_t row, int64_t column,
                                PackLength<length>) const {
    F *target = weights + ids[row] * liveWidth + column;
    auto slope = Pack<F, length>::load(gradient + row * liveWidth + column);
    auto updated = Pack<F, length>::load(target);
    for (int i = 0; i < length; ++i)
      updated[i] = F(updated[i] - liveRate * slope[i]);
    updated.store(target);
  }
};

} // namespace sluice::runtime
