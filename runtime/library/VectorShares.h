#pragma once

/// How a GPU divides the rows and entries of `dot` with one column among its warps.
namespace sluice::runtime::vector_shares {

inline constexpr int leastSize = 192;
inline constexpr int mostParts = 3200;

} // namespace sluice::runtime::vector_shares
