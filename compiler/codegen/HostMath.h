#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace sluice::codegen {

/// Replaces exp, exp2, expm1, log, log2, log10, log1p and tanh by arithmetic with no branch, since
/// a call to libm keeps a loop from being vectorized. Results are within 3 units of the last place,
/// denormals too, and an element gets the same bits in a vector as alone.
void inlineElementaryFunctions(llvm::Module &module, bool hasFma);

} // namespace sluice::codegen
