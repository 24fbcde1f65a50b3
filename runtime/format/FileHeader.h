#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace sluice::format {

inline constexpr std::array<char, 4> fileMagic = {'\x89', 'S', 'L', 'X'};
/// The runtime reads this version and every earlier one, from 1 on.
inline constexpr uint32_t fileVersion = 1;

/// Starts a .slx file, little-endian. A FlatBuffer of `Program` follows.
struct FileHeader {
  std::array<char, 4> magic;
  uint32_t version;
  uint64_t checksum; ///< XXH64 of the FlatBuffer, with the seed 0.
};
static_assert(sizeof(FileHeader) == 16);

uint64_t checksum(std::span<const std::byte> flatBuffer);

/// The bytes of the file that holds `flatBuffer`.
std::vector<std::byte> withHeader(std::span<const std::byte> flatBuffer);

} // namespace sluice::format
