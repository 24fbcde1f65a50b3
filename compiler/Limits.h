#pragma once

#include <cstddef>

// What a program may hold. docs/file-formats.md lists these.

namespace sluice {

inline constexpr size_t maxRank = 32;
/// Of brackets in the text, with aliases written out, and of calls.
inline constexpr size_t maxDepth = 1000;
/// With calls inlined.
inline constexpr size_t maxOps = 1'000'000;
/// How many aliases one alias may refer to, with those written out.
inline constexpr size_t maxAliasUses = 100'000;
inline constexpr size_t maxAffineMapBytes = 4096;

} // namespace sluice
