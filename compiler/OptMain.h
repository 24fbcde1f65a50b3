#pragma once

namespace sluice::internal {

/// The whole of `sluice-opt`. It lives in the compiler's library so that MLIR is linked once, and
/// is no part of the API.
[[gnu::visibility("default")]] int optMain(int argc, char **argv);

} // namespace sluice::internal
