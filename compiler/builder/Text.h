#pragma once

#include "compiler/builder/Types.h"

#include <initializer_list>

namespace sluice::builder {

/// What stands for a `{}` in a pattern. Types, shapes and values are spelled as NumPy users would.
struct Piece {
  Piece(std::string text) : text(std::move(text)) {}
  Piece(std::string_view text) : text(text) {}
  Piece(const char *text) : text(text) {}
  template <std::integral T>
  Piece(T number) : text(std::to_string(number)) {}
  Piece(DType dtype) : text(numpyName(dtype)) {}
  Piece(Storage storage);
  Piece(const Shape &shape);
  Piece(const Type &type);
  Piece(const Value &value) : Piece(value.type()) {}

  std::string text;
};

std::string fillPattern(std::string_view pattern, std::initializer_list<Piece> pieces);

template <typename... Pieces>
std::string text(std::string_view pattern, const Pieces &...pieces) {
  return fillPattern(pattern, {Piece(pieces)...});
}

/// Ends the op that is being written. `Writer::attempt` catches it, so it never reaches a user.
struct Mistake {
  std::string message;
};

template <typename... Pieces>
[[noreturn]] void fail(std::string_view pattern, const Pieces &...pieces) {
  throw Mistake{text(pattern, pieces...)};
}

/// What `spell` gives for each item, with commas between.
template <typename Items, typename Spell>
std::string listed(const Items &items, Spell spell) {
  std::string list;
  for (const auto &item : items)
    list.append(list.empty() ? "" : ", ").append(Piece(spell(item)).text);
  return list;
}

std::string listed(const std::vector<int64_t> &numbers);
std::string mlirString(std::string_view raw);
/// An MLIR attribute with its type, such as `5.0e-01 : f32`.
std::string floatAttribute(double number, DType dtype = DType::Float64);

} // namespace sluice::builder
