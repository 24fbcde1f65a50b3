#pragma once

#include "runtime/library/Signature.h"

#include <array>
#include <optional>

/// The family of AdamW kernels, and their operands, which the compiler also knows.
namespace sluice::runtime::adamw {

/// Positions in the settings. The `GroupSetting`s of each group follow the shared ones.
enum SharedSetting : uint8_t { Scale, Beta1, Beta2, Epsilon, Clip, SharedSettings };
enum GroupSetting : uint8_t { Rate, Eta, Decay, GroupSettings };

/// That one call updates. A mixed group writes four arrays.
inline constexpr size_t mostGroups = std::min<size_t>(maxOperands / 4, 8);

struct Form {
  /// Narrow weights and gradients, with a master copy in f32.
  bool isMixed;
  size_t groups;

  constexpr std::string_view kernel() const {
    constexpr std::array<std::string_view, 8> plain = {"adamw_1", "adamw_2", "adamw_3", "adamw_4",
                                                       "adamw_5", "adamw_6", "adamw_7", "adamw_8"};
    constexpr std::array<std::string_view, 8> mixed = {
        "adamw_mixed_1", "adamw_mixed_2", "adamw_mixed_3", "adamw_mixed_4",
        "adamw_mixed_5", "adamw_mixed_6", "adamw_mixed_7", "adamw_mixed_8"};
    return (isMixed ? mixed : plain)[groups - 1];
  }
};

/// Registers `entryOf(form)` for each form.
template <typename Entry>
class RegisteredForms {
public:
  explicit RegisteredForms(Entry (*entryOf)(Form)) {
    for (size_t index = 0; index < entries.size(); ++index)
      entries[index].emplace(entryOf({index >= mostGroups, index % mostGroups + 1}));
  }

private:
  std::array<std::optional<Registered<Entry>>, 2 * mostGroups> entries;
};

} // namespace sluice::runtime::adamw
