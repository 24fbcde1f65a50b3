#pragma once

#include <array>
#include <cstdint>

/// Philox4x32-10, from Salmon, Moraes, Dror and Shaw,
/// "Parallel random numbers: as easy as 1, 2, 3".
namespace sluice::philox {

inline constexpr int rounds = 10;
inline constexpr uint32_t firstMultiplier = 0xD2511F53;
inline constexpr uint32_t secondMultiplier = 0xCD9E8D57;
inline constexpr uint32_t lowKeyStep = 0x9E3779B9;
inline constexpr uint32_t highKeyStep = 0xBB67AE85;

using Block = std::array<uint32_t, 4>;

constexpr uint32_t lowHalf(uint64_t number) { return static_cast<uint32_t>(number); }
constexpr uint32_t highHalf(uint64_t number) { return static_cast<uint32_t>(number >> 32); }

/// The seed is the key, and the counter is the block's number and then the offset, low half first.
constexpr Block blockAt(uint64_t seed, uint64_t offset, uint64_t number) {
  Block words{lowHalf(number), highHalf(number), lowHalf(offset), highHalf(offset)};
  uint32_t lowKey = lowHalf(seed), highKey = highHalf(seed);
  for (int round = 0; round < rounds; ++round) {
    uint64_t first = uint64_t{firstMultiplier} * words[0];
    uint64_t second = uint64_t{secondMultiplier} * words[2];
    words = {highHalf(second) ^ words[1] ^ lowKey, lowHalf(second),
             highHalf(first) ^ words[3] ^ highKey, lowHalf(first)};
    lowKey += lowKeyStep;
    highKey += highKeyStep;
  }
  return words;
}

} // namespace sluice::philox
