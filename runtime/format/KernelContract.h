#pragma once

namespace sluice::format {

// The kernels in released files rely on these, so they never change.

/// Threads in each block of a generated kernel, unless a long row takes more.
inline constexpr unsigned blockThreads = 256;
inline constexpr unsigned maxRowThreads = 1024;
inline constexpr unsigned warpThreads = 32;

/// A block's copy of its rows starts at a multiple of so many elements, and so does a cluster's
/// slice.
inline constexpr unsigned cacheGranule = 64;

/// Of every buffer of a variant that is marked `aligned`.
inline constexpr unsigned vectorAlignment = 16;

// These only choose among correct variants.

/// Rows of this length, and so many elements in all, are faster in shared memory than in registers.
inline constexpr unsigned leastCachedRow = 64, leastCachedElements = 1 << 22;
/// From this length on, few rows are faster with a cluster of blocks for each.
inline constexpr unsigned leastClusteredRow = 1 << 15;

} // namespace sluice::format
