#pragma once

#include "compiler/builder/Writer.h"

namespace sluice::builder {

/// `x`, at one position of each of the axes, which the result lacks. The step fails unless the axes
/// reach that far.
Value sliceAt(Writer &w, const Value &x, const Axes &axes, int64_t position);

/// What `target[...] = value` stores in a selection with these sizes.
Value assigned(Graph &graph, Writer &w, const Value &value, DType dtype, const Values &sizes);

} // namespace sluice::builder
