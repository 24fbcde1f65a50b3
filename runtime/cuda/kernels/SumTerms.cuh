#pragma once

#include "runtime/cuda/kernels/SumShares.cuh"

/// How the terms of the sums of segments are found, loaded and added.
namespace sluice::runtime::cuda::segment_sums {

template <typename T>
struct DenseMatrix {
  const T *elements;
  int64_t width;
};

/// A team of lanes takes one slab of the columns at a time. Its size shapes the sums, so it must
/// not depend on whether the arrays happen to be aligned for packs.
template <typename Sum>
constexpr int lanesFor(int64_t width) {
  int64_t packs = width % packLengthOf<Sum> == 0 ? width / packLengthOf<Sum> : width;
  int lanes = 1;
  while (lanes < packs && lanes < mostLanes)
    lanes *= 2;
  return lanes;
}

/// A pointer that went through shared memory is no longer known to be a global one.
template <typename Loaded>
__device__ Loaded loadGlobal(const void *source) {
  __builtin_assume(__isGlobal(source));
  return *static_cast<const Loaded *>(source);
}

/// For an element that is read once, and so should not push the dense rows out of the caches.
template <typename T>
__device__ T loadOnce(const T *element) {
  if constexpr (isNarrowFloat<T>)
    return *element;
  else
    return __ldcs(element);
}

/// The terms for a result with one column: numbers that are already multiplied out.
template <typename T>
struct Products {
  using Element = T;
  using Sum = Widened<T>;
  using Term = Sum;
  static constexpr int length = 1;
  static constexpr int batch = entriesPerThread;
  static constexpr int residentBlocks = blocksPerMultiprocessor;

  __device__ static int lanesIn(int64_t) { return 1; }
  __device__ static int64_t strideIn(int64_t) { return 1; }
  /// Apart from `make`, so that a thread's loads are all in flight at once.
  __device__ static T find(DenseMatrix<T> dense, int64_t row, bool counts) {
    return counts && dense.width > 0 ? dense.elements[row] : T{};
  }
  __device__ static Term make(T found, Sum weight) { return weight * found; }
  __device__ static Term load(const Term &term, int64_t) { return term; }
  __device__ static void add(Pack<Sum, 1> &sum, const Term &, Term loaded) { sum[0] += loaded; }
};

/// The terms for a result of any width, which is a multiple of `packLength`.
template <typename T, int packLength>
struct ScaledRows {
  using Element = T;
  using Sum = Widened<T>;
  struct Term {
    const T *row;
    Sum weight;
  };
  static constexpr int length = packLength;
  static constexpr int batch = rowBatch;
  static constexpr int residentBlocks = wideBlocksPerMultiprocessor;

  __device__ static int lanesIn(int64_t width) { return lanesFor<Sum>(width); }
  __device__ static int64_t strideIn(int64_t width) { return width; }
  __device__ static const T *find(DenseMatrix<T> dense, int64_t row, bool counts) {
    return counts ? dense.elements + row * dense.width : nullptr;
  }
  __device__ static Term make(const T *found, Sum weight) { return {found, weight}; }
  __device__ static Pack<T, length> load(const Term &term, int64_t column) {
    const T *row = term.row;
    return row ? loadGlobal<Pack<T, length>>(row + column) : Pack<T, length>{};
  }
  __device__ static void add(Pack<Sum, length> &sum, const Term &term, Pack<T, length> loaded) {
    Sum weight = term.weight;
#pragma unroll
    for (int i = 0; i < length; ++i)
      sum[i] += weight * loaded[i];
  }
};

/// Calls `body` with the terms that suit these arrays.
template <typename T, typename Body>
auto withTerms(Extent width, const T *dense, const T *result, const Body &body) {
  constexpr int length = packLengthOf<Widened<T>>;
  if (width.capacity <= 1)
    return body(Products<T>());
  if (!width.count && width.capacity % length == 0 && areAlignedForPacks<length>(dense, result))
    return body(ScaledRows<T, length>());
  return body(ScaledRows<T, 1>());
}

} // namespace sluice::runtime::cuda::segment_sums
