#pragma once

#include "compiler/builder/Writer.h"

namespace sluice::builder {

/// Writes one op in MLIR's generic syntax, which is the same for every op.
class Op {
public:
  /// The operands that one entry of an op's definition stands for.
  struct Group {
    Group(const Value &value) : values{value} {}
    Group(const std::optional<Value> &value) : values(value ? Values{*value} : Values()) {}
    Group(Values values) : values(std::move(values)) {}
    Values values;
  };

  Op(Writer &w, std::string_view name) : w(w), name(name) {}

  /// Scalars among these become tensors of rank 0.
  Op &arrays(const Group &group);
  /// Scalars among these stay scalars.
  Op &values(const Group &group);
  /// For an op with several optional or variadic groups. Call it after the last one.
  Op &segmented();
  Op &attribute(std::string_view key, std::string_view value);
  Op &integer(std::string_view key, std::optional<int64_t> value);
  Op &integers(std::string_view key, const std::vector<int64_t> &values);
  Op &flag(std::string_view key, bool isSet);
  /// The builder's enums list their cases in the order of the dialect's.
  template <typename Enum>
  Op &choice(std::string_view key, Enum value) {
    return attribute(key, text("{} : i32", static_cast<int>(value)));
  }
  Op &region(const Block &block);

  /// Writes the op. Its results of rank 0 are tensors, and are given as scalars.
  Values results(const std::vector<Type> &types);
  Value result(const Type &type) { return results({type}).front(); }
  /// Writes an op whose results of rank 0 are scalars.
  Values plainResults(const std::vector<Type> &types) { return write(types, false); }
  void finish() { write({}, false); }

private:
  Values write(const std::vector<Type> &types, bool isBoxed);

  Writer &w;
  std::string name;
  Values operands;
  std::vector<int64_t> segments;
  std::vector<std::string> attributes, regions;
};

/// The element of a tensor of rank 0. Any other value is given back.
Value unbox(Writer &w, const Value &x);
/// `x`, with a type that says more or less of its sizes. What it says more is checked at run time.
Value withShape(Writer &w, const Value &x, const Shape &shape);

} // namespace sluice::builder
