#include "passes/lowering/Rules.h"

namespace sluice {

Rules::Rules() {
  addCallbackRules(*this);
  addConversionRules(*this);
  addDenseRules(*this);
  addDetectionRules(*this);
  addEmbeddingRules(*this);
  addFftRules(*this);
  addIndexingRules(*this);
  addKeyValueRules(*this);
  addMatmulRules(*this);
  addOptimizerRules(*this);
  addRandomRules(*this);
  addRowSparseRules(*this);
  addSortingRules(*this);
  addSparseRules(*this);
  addStateRules(*this);
  addTensorRules(*this);
}

} // namespace sluice
