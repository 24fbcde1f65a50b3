#pragma once

#include <cstddef>
#include <cstdint>

namespace sluice::formats {

/// As in NumPy.
inline constexpr size_t maxRank = 64;

/// Of a .npy header, or of one line of text.
inline constexpr size_t maxTextBytes = size_t{1} << 20;

/// Over 100,000 tensors.
inline constexpr size_t maxSafetensorsHeaderBytes = size_t{16} << 20;

/// No gzip or zip data expands by more.
inline constexpr size_t bestDeflateRatio = 1032;

/// Bounds the memory that a shape alone can ask for, with no data behind it: the offsets of empty
/// rows, or a sparse value made dense.
inline constexpr int64_t maxExpansionBytes = int64_t{1} << 30;

} // namespace sluice::formats
