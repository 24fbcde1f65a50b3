#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <source_location>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace sluice::builder {

enum class DType {
  Bool,
  Int8,
  UInt8,
  Int32,
  Int64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Complex64,
  Complex128,
};

enum class Storage {
  Dense,
  RowSparse,
  Csr,
  /// A dense argument that is updated in place. An op that wants a dense value reads it.
  State,
};

/// In a shape, a size that is known only at run time.
inline constexpr int64_t dynamic = -1;

struct Type {
  DType dtype = DType::Float32;
  /// Empty for a scalar.
  std::vector<int64_t> shape = {};
  Storage storage = Storage::Dense;
  /// A weak scalar takes the type of the array that it meets, as Python's numbers do in NumPy.
  /// Literals, sizes and arithmetic among them are weak. It is Bool, Int64, Float64 or Complex128.
  bool isWeak = false;

  bool operator==(const Type &) const = default;
};

using Literal = std::variant<bool, int64_t, double, std::complex<double>>;

/// No part of the API.
class Writer;

/// An immutable array, scalar or size of one graph, or a literal, which belongs to none. It is
/// cheap to copy, and safe to keep after its graph is gone.
class [[gnu::visibility("default")]] Value {
public:
  /// An invalid value, such as a failed op gives.
  Value() = default;
  explicit Value(Literal literal);
  template <std::same_as<bool> T>
  Value(T truth) : Value(Literal(truth)) {}
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  Value(T number) : Value(Literal(static_cast<int64_t>(number))) {}
  template <std::floating_point T>
  Value(T number) : Value(Literal(static_cast<double>(number))) {}
  Value(std::complex<double> number) : Value(Literal(number)) {}

  bool isValid() const { return node != nullptr; }
  const Type &type() const;
  /// Present for a literal, a static size, and integer arithmetic among them.
  std::optional<Literal> literal() const;

private:
  friend class Writer;
  struct Node;
  std::shared_ptr<const Node> node;
};

using Values = std::vector<Value>;

/// Where an op stands in the user's source. By default, where it is called.
struct Location {
  Location(std::source_location here = std::source_location::current())
      : file(here.file_name()), line(here.line()), column(here.column()) {}
  Location(std::string file, unsigned line, unsigned column)
      : file(std::move(file)), line(line), column(column) {}

  std::string file;
  /// Both count from 1.
  unsigned line, column;
};

/// The host, or a numbered device.
enum class Place {
  Host = -1,
  Device0,
  Device1,
  Device2,
  Device3,
  Device4,
  Device5,
  Device6,
  Device7
};

} // namespace sluice::builder
