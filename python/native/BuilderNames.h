#pragma once

#include "sluice/builder/options.h"

#include <span>
#include <stdexcept>
#include <string_view>

namespace sluice::python {

/// A graph refused an op.
struct BuildError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Python spells the builder's enums as NumPy does: "float32", "arctan2", "ortho".
template <class Enum>
struct Spelling {
  std::string_view name;
  Enum value;
};

template <class Enum>
std::span<const Spelling<Enum>> spellings();

// clang-format off
template <> std::span<const Spelling<builder::DType>> spellings();
template <> std::span<const Spelling<builder::Storage>> spellings();
template <> std::span<const Spelling<builder::Unary>> spellings();
template <> std::span<const Spelling<builder::Binary>> spellings();
template <> std::span<const Spelling<builder::Reduction>> spellings();
template <> std::span<const Spelling<builder::IndexMode>> spellings();
template <> std::span<const Spelling<builder::ScatterKind>> spellings();
template <> std::span<const Spelling<builder::Pooling>> spellings();
template <> std::span<const Spelling<builder::FftKind>> spellings();
template <> std::span<const Spelling<builder::FftNorm>> spellings();
// clang-format on

template <class Enum>
Enum named(std::string_view name) {
  for (const Spelling<Enum> &spelling : spellings<Enum>())
    if (spelling.name == name)
      return spelling.value;
  std::string choices;
  for (const Spelling<Enum> &spelling : spellings<Enum>())
    choices.append(choices.empty() ? "" : ", ").append(spelling.name);
  throw BuildError("'" + std::string(name) + "' is not supported; the choices are " + choices);
}

template <class Enum>
std::string_view nameOf(Enum value) {
  for (const Spelling<Enum> &spelling : spellings<Enum>())
    if (spelling.value == value)
      return spelling.name;
  throw std::logic_error("an enum of the builder has no name in Python");
}

template <class Enum>
std::vector<std::string_view> allNames() {
  std::vector<std::string_view> names;
  for (const Spelling<Enum> &spelling : spellings<Enum>())
    names.push_back(spelling.name);
  return names;
}

} // namespace sluice::python
