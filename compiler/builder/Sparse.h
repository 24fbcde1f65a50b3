#pragma once

#include "compiler/builder/Writer.h"

namespace sluice::builder {

/// A sparse value with the structure of `x`, which stores what `change` makes of its values.
Value mapStored(Graph &graph, const Value &x, llvm::function_ref<Value(const Value &)> change);
/// At least one operand is sparse.
Value sparseBinary(Graph &graph, Writer &w, Binary op, const Value &x, const Value &y);
Value sparseProduct(Writer &w, const Value &a, const Value &b, bool isTransposed);

/// Makes the terms of a sum ones of `dtype`, and gives the sum's type.
Type prepareSum(Writer &w, Values &terms, DType dtype);
/// A vector with the start of each segment, and then the end of the last.
Value offsetsOf(Writer &w, const Value &offsets);
int64_t segmentCount(const Value &offsets);

} // namespace sluice::builder
