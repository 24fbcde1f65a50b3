#pragma once

#include "compiler/onnx/Tensor.h"

// Moves of elements. An axis that is an `Integer` may be known only at run time.

namespace sluice::onnx {

/// The size that -1 stands for among `sizes`, with the factors cancelled that `all` has too.
Integer restOf(Integers all, const Integers &sizes);
/// One size may be the literal -1.
Tensor reshape(const Tensor &x, const Integers &sizes);
/// The axes before `axis`, which may be the rank, become the rows.
Tensor asMatrix(const Tensor &x, int64_t axis);
Tensor transpose(const Tensor &x, const Axes &order);
Tensor take(const Tensor &x, const Tensor &indices, int64_t axis,
            IndexMode mode = IndexMode::Raise);
/// Clamped as by ONNX's Slice.
Tensor slice(const Tensor &x, int64_t axis, const Integer &start, const Integer &end,
             const Integer &step = 1);
Tensor pad(const Tensor &x, int64_t axis, const Integer &before, const Integer &after,
           const Value &fill = false);
/// `x`, but if `isWrong`, the step fails. If that is known now, so does the import, with `rule`.
Tensor checked(const Tensor &x, const Integer &isWrong, std::string_view rule);

/// Counted from the front. One out of range fails.
Integers fromFront(const Integers &axes, int64_t rank);
/// For each of `rank` axes, the value that `axes` pairs with it, or else `otherwise`.
Integers byAxis(const Integers &axes, const Integers &values, int64_t rank,
                const Integer &otherwise);
/// Their sizes must be 1.
Tensor dropAxes(const Tensor &x, const Integers &axes);
Tensor addAxes(const Tensor &x, const Integers &axes);
/// Calls `op`, which may change the size of the axis, but of no other.
Tensor alongAxis(const Tensor &x, const Integer &axis,
                 llvm::function_ref<Tensor(const Tensor &x, int64_t axis)> op);

} // namespace sluice::onnx
