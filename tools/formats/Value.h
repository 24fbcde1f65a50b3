#pragma once

#include "tools/formats/Elements.h"
#include "tools/formats/Shape.h"

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace sluice::formats {

enum class Storage { Dense, RowSparse, Csr };

struct ValueType {
  Storage storage;
  ElementType element;
  Shape shape;
};

/// A tensor in host memory.
struct Value {
  Storage storage = Storage::Dense;
  /// Of the whole tensor, stored or not.
  Shape shape;
  /// Row-major. Dense: the tensor. Row-sparse: the stored rows. CSR: the stored entries.
  Elements elements;
  /// Row-sparse: the ids of the stored rows, ascending. CSR: the column of each entry.
  std::vector<int64_t> indices = {};
  /// CSR: where each row starts, and one more for the end.
  std::vector<int64_t> offsets = {};
  /// Its file's format knows only matrices, so a single row or column may mean a vector.
  bool mayBeVector = false;

  ValueType type() const { return {storage, typeOf(elements), shape}; }

  /// The shape of `elements`.
  Shape storedShape() const;
};

using Names = std::set<std::string>;
using NamedValues = std::map<std::string, Value>;
/// Picks what to read from a file that holds values of these names.
using Choice = std::function<Names(const Names &all)>;

/// Such as "f32[3]" or "csr f32[?, 127]".
std::string describe(const ValueType &type);

} // namespace sluice::formats
