#pragma once

namespace sluice::format {

/// Threads in each block of a generated kernel, unless a long row takes more.
inline constexpr unsigned blockThreads = 256;
inline constexpr unsigned maxRowThreads = 1024;
inline constexpr unsigned warpThreads = 32;

/// Of every buffer of a variant that is marked `aligned`.
inline constexpr unsigned vectorAlignment = 16;

} // namespace sluice::format
