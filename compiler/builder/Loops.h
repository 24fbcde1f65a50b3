#pragma once

#include "compiler/builder/Writer.h"

// Arrays that are computed element by element. A body gets scalars and gives one.

namespace sluice::builder {

using Body = llvm::function_ref<Value(const Values &)>;

/// An array, and the loop that runs along each of its axes.
struct Access {
  /// For an axis of size 1 that is repeated.
  static constexpr int64_t noLoop = -1;

  Value array;
  Axes loops;
};

/// Lines the axes of `x` up with the last ones of `shape`, each of which has a loop.
Access broadcastAccess(const Value &x, const Shape &shape);
std::string affineMap(int64_t loopCount, const Axes &loops);

/// Loops that do not index `start` reduce. `body` gets the inputs' elements, and then the total.
Value accumulate(Writer &w, const std::vector<Access> &inputs, const Access &start,
                 int64_t loopCount, Body body);
/// The elements of `x`, with one loop for each of the sizes.
Value rearrange(Writer &w, const Access &x, const Values &sizes);
/// Broadcasts the operands, which are dense.
Value map(Writer &w, const Values &operands, Body body);
/// Has a coordinate for each of `rank` axes, and yields what `body` makes of them.
Block elementBlock(Writer &w, int64_t rank, Body body);

Value splat(Writer &w, const Value &scalar, DType dtype, const Values &sizes);
/// For any storage but a state.
Value cast(Writer &w, const Value &x, DType dtype);
Value broadcastTo(Writer &w, const Value &x, const Values &sizes);

} // namespace sluice::builder
