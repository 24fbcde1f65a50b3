#pragma once

#include <type_traits>

/// The library is built for any x86-64 processor, so hot loops choose their vectors as they run.
namespace sluice::runtime::cpu {

/// The highest x86-64 microarchitecture level, from 1 to 4, that this processor runs.
inline int processorLevel() {
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("popcnt"))
    return 1;
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi") ||
      !__builtin_cpu_supports("bmi2") || !__builtin_cpu_supports("fma"))
    return 2;
  if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
      !__builtin_cpu_supports("avx512cd") || !__builtin_cpu_supports("avx512dq") ||
      !__builtin_cpu_supports("avx512vl"))
    return 3;
  return 4;
}

/// The level that kernels use. Only tests lower it, between calls.
inline int kernelLevel = processorLevel();

namespace detail {

template <typename Body>
[[gnu::target("avx2,bmi,bmi2,popcnt"), gnu::flatten]] auto withAvx2(Body body) {
  return body();
}

template <typename Body>
[[gnu::target("avx2,fma"), gnu::flatten]] void withFusedAvx2(Body body) {
  body(std::integral_constant<int, 32>());
}

template <typename Body>
[[gnu::target("avx512f,fma"), gnu::flatten]] void withFusedAvx512(Body body) {
  body(std::integral_constant<int, 64>());
}

} // namespace detail

/// Returns `body()`, with AVX2 if there is any. That covers its own loops and the small functions
/// that they call. No product is fused with a sum, so the bits are the same either way. Capture by
/// value, or the compiler must assume that each store changes the captures.
template <typename Body>
auto vectorized(Body body) {
  return kernelLevel >= 3 ? detail::withAvx2(body) : body();
}

/// Calls `body` with the bytes of the widest vectors, as a constant. Products and sums may be
/// fused.
template <typename Body>
void withWidestVectors(Body body) {
  if (kernelLevel >= 4)
    detail::withFusedAvx512(body);
  else if (kernelLevel == 3)
    detail::withFusedAvx2(body);
  else
    body(std::integral_constant<int, 16>());
}

} // namespace sluice::runtime::cpu
