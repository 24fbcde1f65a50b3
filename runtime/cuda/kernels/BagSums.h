#pragma once

#include "runtime/cuda/Recorder.h"
#include "runtime/library/SparseProduct.h"

namespace sluice::runtime::cuda {

/// A sum of weighted rows for each bag of entries: the product of a CSR matrix, whose rows are the
/// bags, with a dense one. It makes the checks of `dot`. With no error record, the offsets may end
/// before the entries do.
struct BagSums {
  Array rows;
  /// With no data, entry i is row i.
  Array picks;
  Array offsets;
  /// Of the rows' type. Null if all are 1.
  const void *weights;
  /// A pick that is left out, or -1.
  int64_t padding;
  ProductShape<Extent> shape;
  void *result;

  static int64_t scratchBytes(ElementType, ProductShape<int64_t> capacities, const Chip &);

  /// Takes the scratch and the error record from `operands`.
  void record(const Operands &operands, const Chip &, Recorder &) const;
};

} // namespace sluice::runtime::cuda
